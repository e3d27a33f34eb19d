package preflight

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/rehearsal"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/fixture"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/stories"
)

// expectation is how the drain of n1 ends, and some words of the answer.
type expectation struct {
	cluster *fixture.Cluster
	want    finding.Forecast
	says    string
}

func expect(t *testing.T, request Request, cases map[string]expectation) {
	t.Helper()
	request.Nodes = []string{"n1"}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			node := rehearse(t, c.cluster, request).Nodes[0]
			if text := fmt.Sprint(node); node.Outcome != c.want || node.Drainable == c.want.Fails() || !strings.Contains(text, c.says) {
				t.Errorf("got %s, want %s and the words %q: %s", node.Outcome, c.want, c.says, text)
			}
		})
	}
}

func twoOnN1(options ...fixture.PodOption) *fixture.Cluster {
	return replicas(pool("", ""), "n1 n1", options...)
}

func TestQuotas(t *testing.T) {
	halfCPU := spec("containers: [{" + requests("cpu: 500m") + "}]")
	quota := func(c *fixture.Cluster, scope, hard, used string) *fixture.Cluster {
		return c.YAML(cluster.QuotaClues, fmt.Sprintf("{metadata: {namespace: shop, name: q}, spec: {%s}, status: {hard: {%s}, used: {%s}}}", scope, hard, used))
	}
	over := func(scope string, options ...fixture.PodOption) *fixture.Cluster {
		return quota(twoOnN1(options...), scope, "pods: 1", "pods: 2")
	}
	noLimits := func() *fixture.Cluster { return quota(twoOnN1(halfCPU), "", "limits.cpu: 9", "limits.cpu: 0") }
	const high = "scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [high]}]}"
	const defaults = "{metadata: {namespace: shop, name: r}, spec: {limits: [{type: Container, default: {cpu: 1}}]}}"
	alone := pool("", "").Pod("shop", "web", fixture.On("n1"), fixture.OwnedBy("ReplicaSet/web"))
	expect(t, Request{}, map[string]expectation{
		"room":                        {quota(twoOnN1(halfCPU), "", "requests.cpu: 2", "requests.cpu: 1"), "drains", ""},
		"exactly full":                {quota(twoOnN1(halfCPU), "", "requests.cpu: 1", "requests.cpu: 1"), "drains", "quota_full"},
		"exceeded":                    {quota(twoOnN1(halfCPU), "", "requests.cpu: 900m", "requests.cpu: 1"), "deadlock", `{"requests.cpu":"1500m"}`},
		"exceeded by others":          {quota(twoOnN1(halfCPU), "", "services: 1", "services: 2"), "drains", ""},
		"too many pods":               {over(""), "deadlock", "2 of 1 pods"},
		"another class":               {over(high), "drains", ""},
		"its class":                   {over(high, spec("priorityClassName: high")).YAML(cluster.PriorityClassClues, "{metadata: {name: high}}"), "deadlock", "ResourceQuota shop/q"},
		"best effort only":            {over("scopes: [BestEffort]", halfCPU), "drains", ""},
		"pods with no deadline":       {over("scopes: [NotTerminating]"), "deadlock", ""},
		"no PDB":                      {quota(alone, "", "pods: 0", "pods: 1"), "outage", "would not be replaced"},
		"a limit that is unset":       {noLimits(), "deadlock", "demands limits.cpu"},
		"one that has a default":      {noLimits().YAML(cluster.LimitRangeClues, defaults), "drains", ""},
		"a default that is too large": {quota(twoOnN1(halfCPU), "", "limits.cpu: 500m", "limits.cpu: 0").YAML(cluster.LimitRangeClues, defaults), "deadlock", `{"limits.cpu":"3"}`},
		"one that may have":           {noLimits().Unread(cluster.LimitRangeClues), "at_risk", "may not be replaced"},
	})
}

func TestAFullQuotaMayOutlastTheDrainer(t *testing.T) {
	quota := func(hard int) *fixture.Cluster {
		return twoOnN1().YAML(cluster.QuotaClues, fmt.Sprintf("{metadata: {namespace: shop, name: q}, status: {hard: {pods: %d}, used: {pods: 2}}}", hard))
	}
	expect(t, Request{Timeout: 15 * time.Minute, HasTimeout: true}, map[string]expectation{
		"full":              {quota(2), "at_risk", `{"pods":"3"}`},
		"room for one more": {quota(3), "drains", ""},
	})
	expect(t, Request{Timeout: time.Hour, HasTimeout: true}, map[string]expectation{"a longer limit": {quota(2), "drains", "quota_full"}})
}

// Each replacement takes the room of whichever pod has gone first.
func TestAFullQuotaOnlyDelaysParallelDrains(t *testing.T) {
	c := replicas(pool("", "", ""), "n1 n2 n3").Pod("shop", "slow", fixture.On("n2"), fixture.OwnedBy("ReplicaSet/slow"), spec("terminationGracePeriodSeconds: 300")).
		Pod("shop", "twin", fixture.On("n3"), fixture.OwnedBy("ReplicaSet/slow")).
		YAML(cluster.QuotaClues, "{metadata: {namespace: shop, name: q}, status: {hard: {pods: 5}, used: {pods: 5}}}")
	if answer := rehearse(t, c, Request{Options: rehearsal.Options{Parallel: 2}}); answer.Plan.Outcome != finding.WouldDrain {
		t.Errorf("got %s: %v", answer.Plan.Outcome, answer.Nodes)
	}
}

func TestLimitRanges(t *testing.T) {
	limited := func(item string, options ...fixture.PodOption) *fixture.Cluster {
		return twoOnN1(options...).YAML(cluster.LimitRangeClues, "{metadata: {namespace: shop, name: r}, spec: {limits: [{type: Container, "+item+"}]}}")
	}
	has := func(resources string) fixture.PodOption {
		return spec("containers: [{name: c, resources: {" + resources + "}}]")
	}
	large := has("requests: {cpu: 100m}, limits: {cpu: 4}")
	byDefault := with[corev1.Pod](`metadata: {annotations: {kubernetes.io/limit-ranger: "LimitRanger plugin set: cpu, memory limit for container c"}}`)
	request := with[corev1.Pod](`metadata: {annotations: {kubernetes.io/limit-ranger: "LimitRanger plugin set: cpu request for container c"}}`)
	since := func(metadata string) *fixture.Cluster {
		return twoOnN1(has("requests: {cpu: 100m}"), request, fixture.Created(time.Hour)).YAML(cluster.LimitRangeClues,
			"{metadata: {namespace: shop, name: r, creationTimestamp: ago(9h), "+metadata+"}, spec: {limits: [{type: Container, defaultRequest: {cpu: 3}}]}}")
	}
	const second = "{metadata: {namespace: shop, name: s}, spec: {limits: [{type: Container, default: {cpu: 1}}]}}"
	expect(t, Request{}, map[string]expectation{
		"a webhook lowers the default": {since(""), "drains", ""},
		"the default was raised":       {since(`managedFields: [{time: ago(1m), fieldsV1: {"f:spec": {}}}]`), "deadlock", "lacks cpu"},
		"one of two defaults":          {limited("default: {cpu: 100m}", has("requests: {cpu: 500m}")).YAML(cluster.LimitRangeClues, second), "at_risk", "may not be replaced"},
		"a default below the request":  {limited("default: {cpu: 100m}", has("requests: {cpu: 500m}")), "deadlock", "the default limit is 100m"},
		"a limit above the maximum":    {limited("max: {cpu: 1}, default: {cpu: 1}", large), "deadlock", "the maximum is 1"},
		"one that was a default":       {limited("max: {cpu: 1}, default: {cpu: 1}", large, byDefault), "drains", ""},
		"a default that fits":          {limited("defaultRequest: {cpu: 1}", has("")), "drains", ""},
		"a default that fits nowhere":  {limited("defaultRequest: {cpu: 3}", has("")), "deadlock", "lacks cpu"},
	})
}

func TestWhatAReplacementNeeds(t *testing.T) {
	const account, class = "serviceAccountName: db,", "priorityClassName: gold,"
	deployment := func(pods, template, status string) *fixture.Cluster {
		return twoOnN1(spec(pods)).YAML(cluster.DeploymentClues,
			"{metadata: {namespace: shop, name: db}, spec: {template: {spec: {"+template+" containers: [{name: c}]}}}, status: {"+status+"}}")
	}
	failing := func(updated int, message string) *fixture.Cluster {
		return deployment("", "", fmt.Sprintf(`replicas: 2, updatedReplicas: %d, conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: %q}]`, updated, message))
	}
	const quota = "{metadata: {namespace: shop, name: q}, status: {hard: {pods: 9}, used: {pods: 2}}}"
	expect(t, Request{}, map[string]expectation{
		"its account":              {deployment(account, account, "").YAML(cluster.ServiceAccountClues, "{metadata: {namespace: shop, name: db}}"), "drains", ""},
		"its account is gone":      {deployment(account, account, ""), "deadlock", "ServiceAccount shop/db does not exist"},
		"its template is unknown":  {twoOnN1(spec(account)), "at_risk", "ServiceAccount shop/db does not exist"},
		"that of an old template":  {deployment(account, "", "replicas: 2"), "at_risk", "may not be replaced"},
		"the default account":      {twoOnN1(spec("serviceAccountName: default")), "drains", ""},
		"its class":                {deployment(class, class, "").YAML(cluster.PriorityClassClues, "{metadata: {name: gold}}"), "drains", ""},
		"its class is gone":        {deployment(class, class, ""), "deadlock", "PriorityClass gold does not exist"},
		"an old default class":     {deployment(class, "", ""), "drains", ""},
		"a system class":           {twoOnN1(spec("priorityClassName: system-cluster-critical")), "drains", ""},
		"its Deployment fails":     {failing(2, "denied by the guard"), "deadlock", "denied by the guard"},
		"it fails in a rollout":    {failing(0, "denied by the guard"), "at_risk", "may not be replaced"},
		"its quota has room again": {failing(2, "exceeded quota: q, requested: pods=1").YAML(cluster.QuotaClues, quota), "drains", ""},
		"a quota that is not read": {failing(2, "exceeded quota: team, requested: pods=1").YAML(cluster.QuotaClues, quota), "at_risk", "exceeded quota: team"},
	})
}

func TestPodSecurity(t *testing.T) {
	enforce := func(labels, more string, options ...fixture.PodOption) *fixture.Cluster {
		return twoOnN1(append(options, fixture.Created(time.Hour))...).Namespace("shop",
			with[corev1.Namespace]("metadata: {labels: {pod-security.kubernetes.io/enforce: "+labels+"}, "+more+"}"))
	}
	setAt := func(ago time.Duration) string {
		return fmt.Sprintf(`managedFields: [{time: %q, fieldsV1: {"f:metadata": {"f:labels": {"f:pod-security.kubernetes.io/enforce": {}}}}}]`, fixture.Ago(ago).Format(time.RFC3339))
	}
	plain := spec("containers: [{name: c}]")
	hardened := spec(`securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}},
  containers: [{name: c, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}]`)
	probing := spec("containers: [{name: c, readinessProbe: {httpGet: {host: example.com, port: 80}}}]")
	expect(t, Request{}, map[string]expectation{
		"restricted":          {enforce("restricted", "", plain), "deadlock", "enforce=baseline"},
		"restricted, and met": {enforce("restricted", "", hardened), "drains", ""},
		"baseline":            {enforce("baseline", "", plain), "drains", ""},
		"a host path":         {enforce("baseline", "", plain, spec("volumes: [{name: v, hostPath: {path: /}}]")), "deadlock", "hostPath volumes"},
		"a probe of a host":   {enforce("baseline", "", probing), "deadlock", "enforce=privileged"},
		"an older version":    {enforce("baseline, pod-security.kubernetes.io/enforce-version: v1.30", "", probing), "drains", ""},
		"set after the pods":  {enforce("restricted", setAt(time.Minute), plain), "deadlock", "Pod Security level restricted"},
		"an exempt namespace": {enforce("restricted", setAt(2*time.Hour), plain), "drains", ""},
	})
}

func TestAdmissionPolicies(t *testing.T) {
	policy := func(rule, expression string, age int) *fixture.Cluster {
		meta := fmt.Sprintf("metadata: {name: keep, creationTimestamp: ago(%dm)}", age)
		return twoOnN1(fixture.Created(time.Hour)).YAML(cluster.PolicyBindingClues, "{"+meta+", spec: {policyName: keep, validationActions: [Deny]}}").
			YAML(cluster.PolicyClues, fmt.Sprintf(`{%s, spec: {matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], %s}]}, validations: [{expression: %q}]}}`,
				meta, rule, expression))
	}
	const evict, create, remove = "operations: [CREATE], resources: [pods/eviction]", "operations: [CREATE], resources: [pods]", "operations: [DELETE], resources: [pods]"
	const unknown = "object.spec.containers.size() < 3"
	expect(t, Request{}, map[string]expectation{
		"on evictions":         {policy(evict, "false", 1), "blocked", "keep refuses the eviction of pod shop/db-0"},
		"in another namespace": {policy(evict, "request.namespace != 'bank'", 1), "drains", ""},
		"perhaps":              {policy(evict, "request.userInfo.username == 'admin'", 1), "at_risk", "may refuse the eviction"},
		"on deletions":         {policy(remove, "false", 1), "blocked", "refuses the removal"},
		"on new pods":          {policy(create, "request.namespace != 'shop'", 1), "deadlock", "ValidatingAdmissionPolicy keep refuses them"},
		"newer than the pods":  {policy(create, unknown, 1), "at_risk", "--dry-run=server"},
		"one that they passed": {policy(create, unknown, 120), "drains", ""},
	})
}

func scaled(limit string, desired, minimum int) *fixture.Cluster {
	return stories.WithPDB(replicas(pool("", ""), "n1 n2 n2 n2"), "db", limit, stories.PDBStatus(desired, 4, 4)).YAML(cluster.HPAClues,
		fmt.Sprintf("{metadata: {namespace: shop, name: db}, spec: {scaleTargetRef: {kind: Deployment, name: db}, minReplicas: %d, maxReplicas: 8}}", minimum))
}

func TestAnHPAsMinimum(t *testing.T) {
	expect(t, Request{}, map[string]expectation{
		"as many as the PDB needs": {scaled("minAvailable: 2", 2, 2), "at_risk", `"minReplicas":3`},
		"one more":                 {scaled("minAvailable: 2", 2, 3), "drains", ""},
		"a share, rounded up":      {scaled("minAvailable: 75%", 3, 2), "at_risk", `"minReplicas":4`},
		"maxUnavailable":           {scaled("maxUnavailable: 1", 3, 1), "drains", ""},
	})
}

func running(job string, pods int) *fixture.Cluster {
	c := pool("", "").YAML(cluster.JobClues, "{metadata: {namespace: shop, name: etl}, status: {failed: 1}, spec: {template: {spec: {containers: [{name: c}]}}, "+job+"}}")
	for i := range pods {
		c.Pod("shop", fmt.Sprint("etl-", i), fixture.On("n1"), fixture.OwnedBy("Job/etl"))
	}
	return c
}

func TestAJobThatFailsPermanently(t *testing.T) {
	const ignore = "{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}"
	const fail = "{action: FailJob, onExitCodes: {operator: NotIn, values: [42]}}"
	expect(t, Request{}, map[string]expectation{
		"no retry left":          {running("backoffLimit: 1", 1), "outage", "Job shop/etl would fail permanently"},
		"one left":               {running("backoffLimit: 2", 1), "drains", ""},
		"one left for two pods":  {running("backoffLimit: 2", 2), "outage", "its backoffLimit"},
		"evictions are ignored":  {running("backoffLimit: 1, podFailurePolicy: {rules: ["+ignore+", "+fail+"]}", 1), "drains", ""},
		"an earlier rule":        {running("podFailurePolicy: {rules: ["+fail+", "+ignore+"]}", 1), "outage", "its podFailurePolicy"},
		"no retry for any index": {running("backoffLimitPerIndex: 0", 1), "outage", "its backoffLimitPerIndex"},
	})
}

func TestCluesThatMatterAndWereNotReadAreNamed(t *testing.T) {
	for want, c := range map[string]*fixture.Cluster{
		"":                                  twoOnN1().Unread(cluster.HPAClues, cluster.JobClues, cluster.PolicyClues),
		"horizontalpodautoscalers":          scaled("minAvailable: 2", 2, 2).Unread(cluster.HPAClues),
		"jobs":                              running("backoffLimit: 0", 1).Unread(cluster.JobClues),
		"limitranges":                       twoOnN1().Unread(cluster.LimitRangeClues),
		"priorityclasses":                   twoOnN1(spec("priorityClassName: gold")).Unread(cluster.PriorityClassClues, cluster.ServiceAccountClues),
		"serviceaccounts":                   twoOnN1(spec("serviceAccountName: db")).Unread(cluster.PriorityClassClues, cluster.ServiceAccountClues),
		"resourcequotas":                    twoOnN1().Unread(cluster.QuotaClues),
		"validatingadmissionpolicybindings": twoOnN1().Unread(cluster.PolicyBindingClues),
	} {
		if plan := rehearse(t, c, Request{}).Plan; !slices.Equal(plan.Unread, strings.Fields(want)) || plan.Outcome != finding.WouldDrain {
			t.Errorf("got %s with %v unread, want drains and %q", plan.Outcome, plan.Unread, want)
		}
	}
}

func TestOneMoreReplicaMustBeAdmitted(t *testing.T) {
	const noCPU = "{metadata: {namespace: shop, name: q}, status: {hard: {requests.cpu: 1}, used: {requests.cpu: 1}}}"
	tight := func(wanted int) *fixture.Cluster {
		pods := replicas(pool("", ""), "n1 n2", spec("containers: [{"+requests("cpu: 500m")+"}]"))
		return stories.Wanting(stories.WithPDB(pods, "db", "minAvailable: 2", stories.PDBStatus(2, 2, 2)), "Deployment", wanted)
	}
	restricted := with[corev1.Namespace]("metadata: {labels: {pod-security.kubernetes.io/enforce: restricted}}")
	for name, c := range map[string]struct {
		cluster     *fixture.Cluster
		cause       finding.Cause
		first, then string
	}{
		"nothing refuses it":        {tight(2), finding.PDBImpossible, "--replicas=3", "patch pdb"},
		"a quota would":             {tight(2).YAML(cluster.QuotaClues, noCPU), finding.PDBImpossible, `{"requests.cpu":"1500m"}`, "--replicas=3"},
		"Pod Security would":        {tight(2).Namespace("shop", restricted), finding.PDBImpossible, "Pod Security level restricted", "--replicas=3"},
		"a quota does already":      {tight(3).YAML(cluster.QuotaClues, noCPU), finding.PDBWaiting, `{"requests.cpu":"1500m"}`, "FailedCreate"},
		"Pod Security already does": {tight(3).Namespace("shop", restricted), finding.PDBWaiting, "meets the level", "FailedCreate"},
	} {
		p := rehearse(t, c.cluster, Request{Nodes: []string{"n1"}}).Nodes[0].Problems[0]
		if p.Cause != c.cause || !strings.Contains(fmt.Sprint(p.Steps[0]), c.first) || !strings.Contains(fmt.Sprint(p.Steps[1:]), c.then) {
			t.Errorf("%s: want %s, first %q and then %q: %+v", name, c.cause, c.first, c.then, p)
		}
	}
}
