package preflight

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/fixture"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/stories"
)

func ofRevision(revision, podSpec string) []fixture.PodOption {
	return []fixture.PodOption{fixture.OwnedBy("StatefulSet/db"), fixture.Label("controller-revision-hash", revision), fixture.Created(time.Hour), spec(podSpec)}
}

// revised has a StatefulSet whose two pods on n1 have one spec, and whose template has another.
func revised(c *fixture.Cluster, strategy, pods, template string) *fixture.Cluster {
	for _, name := range []string{"db-0", "db-1"} {
		stories.WithDBPod(c, name, append(ofRevision("old", pods), fixture.On("n1"))...)
	}
	return stories.WithPDB(c, "db", "maxUnavailable: 1", stories.PDBStatus(1, 2, 2)).YAML(cluster.StatefulSetClues, fmt.Sprintf(
		"{metadata: {namespace: shop, name: db, %s}, spec: {replicas: 2, updateStrategy: {%s}, template: {spec: {%s}}}, status: {replicas: 2, updateRevision: new}}",
		byHelm, strategy, template))
}

func TestAnEvictedPodGetsItsStatefulSetsNewTemplate(t *testing.T) {
	const (
		plain    = "containers: [{name: c}]"
		onN1     = "nodeSelector: {kubernetes.io/hostname: n1}, " + plain
		small    = "containers: [{name: c, resources: {limits: {cpu: 100m}}}]"
		large    = "containers: [{name: c, resources: {limits: {cpu: 1500m}}}]"
		onDelete = "type: OnDelete"
		limit    = "{metadata: {namespace: shop, name: r}, spec: {limits: [{type: Container, max: {cpu: 1}}]}}"
	)
	changed := func(pods, template string) *fixture.Cluster { return revised(pool("", ""), onDelete, pods, template) }
	tolerating := func(key string) *fixture.Cluster {
		return revised(pool("", "spec: {taints: [{key: "+key+", effect: NoSchedule}]}"), onDelete, "tolerations: [{key: "+key+", operator: Exists}], "+plain, plain)
	}
	// Admission gives the pod with the new template what the template itself does not show.
	tried := func(podSpec string, options ...fixture.PodOption) *fixture.Cluster {
		return stories.WithDBPod(changed(plain, plain), "db-2", append(append(ofRevision("new", podSpec), fixture.On("n2")), options...)...)
	}
	baseline := with[corev1.Namespace]("metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}")
	policy := changed(plain, plain).YAML(cluster.PolicyBindingClues, "{metadata: {name: keep, creationTimestamp: ago(9h)}, spec: {policyName: keep, validationActions: [Deny]}}").
		YAML(cluster.PolicyClues, `{metadata: {name: keep, creationTimestamp: ago(9h)}, spec: {validations: [{expression: "object.spec.containers.size() < 3"}],
			matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}}}`)
	expect(t, Request{}, map[string]expectation{
		"only its image":            {changed(plain, plain), "drains", "has a new template"},
		"a selector":                {changed(plain, onN1), "deadlock", "gets the StatefulSet's new template"},
		"behind a partition":        {revised(pool("", ""), "type: RollingUpdate, rollingUpdate: {partition: 2}", plain, onN1), "drains", ""},
		"in a rollout's order":      {revised(pool("", ""), "type: RollingUpdate", plain, onN1), "at_risk", "not certain"},
		"a selector that is gone":   {changed(onN1, plain), "at_risk", "not certain"},
		"another that fits nowhere": {changed(onN1, "nodeSelector: {pool: none}, "+plain), "deadlock", "correct them or change the template back"},
		"too large either way":      {changed(onN1, "containers: [{name: c, resources: {limits: {cpu: 5}}}]"), "deadlock", "Helm release shop/store manages"},
		"a toleration is gone":      {tolerating("dedicated"), "at_risk", "not certain"},
		"one that admission adds":   {tolerating(corev1.TaintNodeMemoryPressure), "drains", ""},
		"a sidecar stays":           {changed("containers: [{name: c}, {name: proxy, "+requests("cpu: 600m")+"}]", large), "deadlock", "lacks cpu"},
		"over a limit":              {changed(small, large).YAML(cluster.LimitRangeClues, limit), "deadlock", "Helm release shop/store manages this StatefulSet, so change the template there"},
		"within the limit now":      {changed(large, small).YAML(cluster.LimitRangeClues, limit), "drains", ""},
		"an account that is new":    {changed(plain, "serviceAccountName: db, "+plain), "deadlock", "ServiceAccount shop/db does not exist"},
		"it meets the level now":    {changed("hostPID: true, "+plain, plain).Namespace("shop", baseline), "drains", ""},
		"it may not meet it":        {changed(plain, "hostPID: true, "+plain).Namespace("shop", baseline), "at_risk", "Pod Security"},
		"a policy has not seen it":  {policy, "at_risk", "no pod has their template yet"},
		"another scheduler":         {changed(plain, "schedulerName: volcano, "+plain), "at_risk", "volcano"},
		"one more PVC":              {changed(plain, "volumes: [{name: v, persistentVolumeClaim: {claimName: logs}}], "+plain), "at_risk", "the PVC logs"},
		"a pod shows it":            {tried(onN1), "deadlock", "nowhere to run"},
		"that pod is not Ready":     {tried(plain, with[corev1.Pod](`status: {conditions: [{type: Ready, status: "False"}]}`)), "at_risk", "pod shop/db-2 has the template"},
	})
}

func TestARelaxedPDBNamesTheLossOfAMajority(t *testing.T) {
	c := pool("", "")
	for i, node := range []string{"n1", "n1", "n2"} {
		stories.WithDBPod(c, fmt.Sprint("db-", i), append(ofRevision("only", "nodeSelector: {kubernetes.io/hostname: "+node+"}"), fixture.On(node))...)
	}
	expect(t, Request{}, map[string]expectation{"one of three": {stories.WithPDB(c, "db", "maxUnavailable: 1", stories.PDBStatus(2, 3, 3)), "deadlock", "no majority"}})
}

func TestNoStepRelaxesAPDBForATemplateThatFitsNowhere(t *testing.T) {
	const plain = "containers: [{name: c}]"
	const onN1 = "nodeSelector: {kubernetes.io/hostname: n1}, " + plain
	for pods, relaxes := range map[string]bool{plain: false, onN1: true} {
		steps := rehearse(t, revised(pool("", ""), "type: OnDelete", pods, onN1), Request{Nodes: []string{"n1"}}).Nodes[0].Problems[0].Steps
		if strings.Contains(fmt.Sprint(steps), "patch pdb") != relaxes {
			t.Errorf("pods with %s: want a patch of the PDB to be %t: %v", pods, relaxes, steps)
		}
	}
}
