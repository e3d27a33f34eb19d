package preflight

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose"
	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/eviction"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/preflight/change"
	"github.com/teardown-exporter/teardown-exporter/internal/source/dump"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/fixture"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/stories"
)

// workloadYAML is shop's "db". extra goes in its spec, and podSpec in that of its pods.
func workloadYAML(kind, extra, cpu, podSpec string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {namespace: shop, name: db}, spec: {%s template: {metadata: {labels: {app: db}}, "+
		"spec: {%s containers: [{name: main, image: db, %s}]}}}}", kind, extra, podSpec, requests("cpu: "+cpu))
}

func pdbYAML(name, limit string) string {
	return "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: " + name + "}, spec: {selector: {matchLabels: {app: db}}, " + limit + "}}"
}

func hpaYAML(kind string, least, most int) string {
	return fmt.Sprintf("{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: db}, "+
		"spec: {scaleTargetRef: {kind: %s, name: db}, minReplicas: %d, maxReplicas: %d}}", kind, least, most)
}

// deployed has "db" with a pod of 500m on each of two nodes, under a PDB that needs one of them.
func deployed(kind string, options ...fixture.PodOption) *fixture.Cluster {
	c := pool("", "").With(cluster.NeedPlacement | cluster.NeedTemplates)
	for i, node := range []string{"n1", "n2"} {
		name := fmt.Sprint("db-", i)
		usual := []fixture.PodOption{fixture.On(node), fixture.Label("app", "db"), spec("securityContext: {}, containers: [{name: main, " + requests("cpu: 500m") + "}]")}
		if kind == "Deployment" {
			usual = append(usual, fixture.OwnedBy("ReplicaSet/db-5d"), fixture.Label("pod-template-hash", "5d"))
		} else {
			usual = append(usual, fixture.OwnedBy("StatefulSet/db"), fixture.Mounts("data-"+name))
			c.YAML(cluster.PVCs, fmt.Sprintf("{metadata: {namespace: shop, name: data-%s}, spec: {volumeName: %s}}", name, name))
			c.YAML(cluster.PVs, fmt.Sprintf("{metadata: {name: %s, labels: {topology.kubernetes.io/zone: zone-%s}}}", name, node))
		}
		c.Pod("shop", name, append(usual, options...)...)
	}
	c.YAML(eviction.WorkloadKinds[kind], workloadYAML(kind, "replicas: 2,", "500m", ""))
	return withStatus(c, "minAvailable: 1", 1)
}

func withStatus(c *fixture.Cluster, limit string, desired int) *fixture.Cluster {
	return c.YAML(cluster.PDBs, fmt.Sprintf("{metadata: {namespace: shop, name: db}, spec: {selector: {matchLabels: {app: db}}, %s}, "+
		"status: {expectedPods: 2, currentHealthy: 2, desiredHealthy: %d, disruptionsAllowed: %d}}", limit, desired, 2-desired))
}

// deployedWith gives the Deployment in the cluster more metadata.
func deployedWith(metadata string) *fixture.Cluster {
	manifest := workloadYAML("Deployment", "replicas: 2,", "500m", "")
	return deployed("Deployment").YAML(cluster.DeploymentClues, strings.Replace(manifest, "name: db}", "name: db, "+metadata+"}", 1))
}

func refused() *fixture.Cluster {
	const status = `status: {conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: denied}]}, spec:`
	return deployed("Deployment").YAML(cluster.DeploymentClues, strings.Replace(workloadYAML("Deployment", "replicas: 2,", "500m", ""), "spec:", status, 1))
}

func limitYAML(most string) string {
	return "{apiVersion: v1, kind: LimitRange, metadata: {namespace: shop, name: r}, spec: {limits: [{type: Container, max: {cpu: " + most + "}}]}}"
}

func limited() *fixture.Cluster {
	return deployed("Deployment").YAML(cluster.LimitRangeClues, limitYAML("600m"))
}

const inARelease = "annotations: {meta.helm.sh/release-name: db},"

func setBy(manager string) *fixture.Cluster {
	return deployedWith(inARelease + "managedFields: [{" + manager + `, fieldsV1: {"f:spec": {"f:replicas": {}}}}]`)
}

func lastApplied(spec string) *fixture.Cluster {
	return deployedWith(`annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"spec": ` + spec + `}'}`)
}

type changeCase struct {
	cluster   *fixture.Cluster
	manifests []string
	// worse is the outcome of what is added, and whole that of the plan.
	worse, whole finding.Forecast
	// says is in a change or in a problem. Only one that starts with "!" is a doubt.
	says string
}

func TestWhatManifestsMakeWorse(t *testing.T) {
	const (
		apart    = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]}},"
		onN1     = "nodeSelector: {kubernetes.io/hostname: n1},"
		recreate = "strategy: {type: Recreate},"
	)
	db := func(extra, cpu, podSpec string) string { return workloadYAML("Deployment", extra, cpu, podSpec) }
	app := func() *fixture.Cluster { return deployed("Deployment") }
	closed := func() *fixture.Cluster { return withStatus(app(), "minAvailable: 2", 2) }
	sidecar := func(p *corev1.Pod) {
		with[corev1.PodSpec]("initContainers: [{name: proxy, restartPolicy: Always, " + requests("cpu: 400m") + "}]")(&p.Spec)
	}
	image := strings.NewReplacer("image: db", "image: db2").Replace
	spread := func() *fixture.Cluster {
		return deployed("Deployment", spec(apart)).YAML(cluster.DeploymentClues, db("replicas: 2,", "500m", apart))
	}
	runs := func(fields string) string {
		return strings.Replace(db("replicas: 2,", "500m", apart), "image:", fields+" image:", 1)
	}
	running := func(fields string) *fixture.Cluster { return spread().YAML(cluster.DeploymentClues, runs(fields)) }
	autoscaled := []string{db("", "500m", ""), hpaYAML("Deployment", 1, 5)}
	quota := "{metadata: {namespace: shop, name: q}, status: {hard: {pods: 2}, used: {pods: 2}}}"
	autoscaler := func(c *fixture.Cluster) *fixture.Cluster {
		return c.Pod("kube-system", "cluster-autoscaler-0", fixture.On("n1"), fixture.OwnedBy("DaemonSet/ca"))
	}
	for name, c := range map[string]changeCase{
		"the same":                  {app(), []string{db("replicas: 2,", "0.5", ""), pdbYAML("db", "minAvailable: 1")}, "drains", "drains", ""},
		"no replicas":               {app(), []string{db("", "500m", "")}, "drains", "drains", ""},
		"the same, and not read":    {app().Unread(cluster.DeploymentClues), []string{db("", "500m", "")}, "drains", "drains", ""},
		"Helm drops replicas":       {setBy("manager: helm, operation: Update"), autoscaled, "blocked", "blocked", "from 2 to 1 replicas"},
		"an apply drops them":       {setBy("manager: flux, operation: Apply"), autoscaled, "blocked", "blocked", "from 2 to 1 replicas"},
		"kubectl drops them":        {lastApplied(`{"replicas": 2}`), autoscaled, "blocked", "blocked", "from 2 to 1 replicas"},
		"Helm, in a dump":           {deployedWith(inARelease), autoscaled, "blocked", "blocked", "from 2 to 1 replicas"},
		"scaled by hand":            {setBy("manager: kubectl, operation: Update, subresource: scale"), autoscaled[:1], "drains", "drains", ""},
		"owned by both":             {setBy(`manager: kubectl, operation: Update, fieldsV1: {"f:spec": {"f:replicas": {}}}}, {manager: helm, operation: Apply`), autoscaled, "at_risk", "at_risk", "minReplicas of 1"},
		"scaled, and then an HPA":   {setBy("manager: kubectl, operation: Update, subresource: scale"), autoscaled, "blocked", "blocked", "if its last manifest had the field"},
		"never applied":             {lastApplied("{}"), autoscaled[:1], "drains", "drains", ""},
		"scaled by its HPA":         {deployedWith(inARelease).YAML(cluster.HPAClues, strings.Replace(autoscaled[1], "{name:", "{namespace: shop, name:", 1)), autoscaled, "drains", "at_risk", ""},
		"one replica":               {app(), []string{db("replicas: 1,", "500m", "")}, "blocked", "blocked", "from 2 to 1 replicas"},
		"a strict PDB":              {app(), []string{pdbYAML("db", "minAvailable: 51%")}, "blocked", "blocked", "can never be evicted"},
		"a second PDB":              {app(), []string{pdbYAML("other", "maxUnavailable: 1")}, "blocked", "blocked", "2 PodDisruptionBudgets"},
		"blocked already":           {closed(), []string{pdbYAML("db", "maxUnavailable: 0")}, "drains", "blocked", "to maxUnavailable 0"},
		"a fix":                     {closed(), []string{db("replicas: 3,", "500m", "")}, "drains", "drains", "from 2 to 3"},
		"a selector":                {app(), []string{db("", "500m", onN1)}, "deadlock", "deadlock", "its pod template"},
		"larger pods":               {app(), []string{db(recreate, "700m", "")}, "drains", "drains", "its pod template"},
		"no room beside a sidecar":  {deployed("Deployment", sidecar), []string{db("", "1300m", "")}, "at_risk", "at_risk", "!lack cpu"},
		"no node to surge to":       {app(), []string{db("", "500m", apart)}, "at_risk", "at_risk", "!anti-affinity"},
		"a new image":               {app(), []string{image(db("", "500m", ""))}, "drains", "drains", ""},
		"one that cannot roll out":  {spread(), []string{image(db("", "500m", apart))}, "at_risk", "at_risk", "!anti-affinity"},
		"any other field":           {spread(), []string{db("", "500m", apart+"hostname: db,")}, "at_risk", "at_risk", "!anti-affinity"},
		"a field that others added": {spread().YAML(cluster.DeploymentClues, db("replicas: 2,", "500m", apart+"hostname: db,")), []string{db("", "0.5", apart)}, "drains", "drains", ""},
		"one that a quota stops":    {autoscaler(app().YAML(cluster.QuotaClues, quota)), []string{image(db("", "500m", ""))}, "drains", "drains", "!ResourceQuota shop/q"},
		"an argument less":          {running("args: [a, b],"), []string{runs("args: [a],")}, "at_risk", "at_risk", "!anti-affinity"},
		"an empty variable":         {running("env: [{name: A, value: b}],"), []string{runs("env: [{name: A}],")}, "at_risk", "at_risk", "!anti-affinity"},
		"an amount that is rounded": {spread(), []string{db("", "0.4995", apart)}, "drains", "drains", ""},
		"the image that it has":     {spread(), []string{db("", "500m", apart)}, "drains", "drains", ""},
		"one that may get a node":   {autoscaler(spread()), []string{image(db("", "500m", apart))}, "drains", "drains", ""},
		"no surge":                  {app(), []string{db(recreate, "500m", apart)}, "drains", "drains", "its pod template"},
		"a full quota":              {app().YAML(cluster.QuotaClues, quota), []string{db("replicas: 3,", "500m", ""), pdbYAML("db", "maxUnavailable: 1")}, "blocked", "blocked", "!ResourceQuota shop/q"},
		"too many":                  {app(), []string{db("replicas: 9,", "500m", ""), pdbYAML("db", "maxUnavailable: 1")}, "blocked", "blocked", "!nowhere to run"},
		"too many, for now":         {autoscaler(app()), []string{db("replicas: 9,", "500m", ""), pdbYAML("db", "maxUnavailable: 1")}, "at_risk", "blocked", "!nowhere to run"},
		"an unknown priority": {app().YAML(cluster.PriorityClassClues, "{metadata: {name: gold}}"), []string{db("", "500m", "priorityClassName: gold,")},
			"drains", "drains", "!PriorityClass gold"},
		"an account that is missing": {app(), []string{db("", "500m", "serviceAccountName: db,")}, "deadlock", "deadlock", "ServiceAccount shop/db does not exist"},
		"a refusal that stays":       {withStatus(refused(), "minAvailable: 0", 0), []string{db("", "500m", ""), pdbYAML("db", "minAvailable: 1")}, "deadlock", "deadlock", "denied"},
		"over a limit":               {limited(), []string{db("", "800m", "")}, "deadlock", "deadlock", "LimitRange shop/r"},
		"a limit that rises too":     {limited(), []string{db("", "800m", ""), limitYAML("1")}, "drains", "drains", "its pod template"},
		"an account that is new": {app(), []string{db("", "500m", "serviceAccountName: db,"), "{apiVersion: v1, kind: ServiceAccount, metadata: {name: db}}"},
			"drains", "drains", "its pod template"},
		"a known priority": {app(), []string{db("", "500m", "priorityClassName: gold,"),
			"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: gold}, value: 9}"}, "drains", "drains", "its pod template"},
		"an HPA's minimum":       {app(), []string{hpaYAML("Deployment", 1, 5)}, "at_risk", "at_risk", "minReplicas of 1"},
		"an HPA's maximum":       {app(), []string{hpaYAML("Deployment", 1, 1)}, "blocked", "blocked", "from 2 to 1 replicas"},
		"an HPA over replicas":   {app(), []string{hpaYAML("Deployment", 2, 5), db("replicas: 1,", "500m", "")}, "drains", "drains", "new"},
		"an HPA of another kind": {app(), []string{hpaYAML("Rollout", 1, 5)}, "drains", "drains", "!Rollout"},
		"volumes stay":           {deployed("StatefulSet"), []string{workloadYAML("StatefulSet", "", "500m", onN1)}, "blocked", "blocked", "!nowhere to run"},
		"a volume that is new":   {deployed("StatefulSet"), []string{workloadYAML("StatefulSet", "replicas: 3,", "500m", "")}, "at_risk", "at_risk", "a PVC that is not bound"},
		"a new workload":         {pool("", ""), []string{db("", "500m", ""), pdbYAML("db", "minAvailable: 1")}, "blocked", "blocked", "new"},
	} {
		t.Run(name, c.check)
	}
}

func TestWhatAReleaseNoLongerHasIsRemoved(t *testing.T) {
	const service, account = "{apiVersion: v1, kind: Service, metadata: {name: db}}", "serviceAccountName: db,"
	const byFlux = "labels: {kustomize.toolkit.fluxcd.io/name: apps},"
	kept := strings.Replace(inARelease, "{", "{helm.sh/resource-policy: keep, ", 1)
	// Each object in the cluster has this metadata.
	with := func(metadata string, kind *cluster.Kind, manifest string) *fixture.Cluster {
		return deployedWith(metadata).YAML(kind, strings.Replace(manifest, "metadata: {", "metadata: {namespace: shop, "+metadata, 1))
	}
	scaled := func(metadata string) *fixture.Cluster {
		return with(metadata, cluster.HPAClues, hpaYAML("Deployment", 2, 5))
	}
	guarded := func(metadata string) *fixture.Cluster {
		return with(metadata, cluster.PDBs, strings.Replace(pdbYAML("db", "minAvailable: 1"), "spec:", "status: {"+stories.PDBStatus(1, 2, 2)+"}, spec:", 1))
	}
	one, pdb := workloadYAML("Deployment", "replicas: 1,", "500m", ""), pdbYAML("db", "minAvailable: 1")
	renamed := strings.Replace(one, "name: db}", "name: next}", 1)
	needsAccount := workloadYAML("Deployment", "replicas: 2,", "500m", account)
	for name, c := range map[string]changeCase{
		"an HPA":                {scaled(inARelease), []string{one, service}, "blocked", "blocked", "removed: it belongs to Helm release db"},
		"one that Flux applied": {scaled(byFlux), []string{one, service}, "blocked", "blocked", "removed"},
		"one that is still in":  {scaled(inARelease), []string{one, service, hpaYAML("Deployment", 2, 5)}, "drains", "drains", ""},
		"one that Helm keeps":   {scaled(kept), []string{one, service}, "drains", "drains", ""},
		"one of another release": {
			scaled(strings.Replace(inARelease, "db", "other", 1)).YAML(cluster.DeploymentClues, strings.Replace(one, "name: db}", "name: db, "+inARelease+"}", 1)),
			[]string{strings.Replace(one, "replicas: 1", "replicas: 2", 1), service}, "drains", "drains", "from 1 to 2",
		},
		"only some files":         {scaled(inARelease), []string{one}, "drains", "drains", ""},
		"a PDB":                   {guarded(inARelease), []string{one, service}, "drains", "drains", "removed"},
		"one that may be left":    {guarded(byFlux), []string{one, service}, "blocked", "blocked", "from 2 to 1"},
		"an account":              {with(inARelease, cluster.ServiceAccountClues, "{metadata: {name: db}}"), []string{needsAccount, service}, "deadlock", "deadlock", "ServiceAccount shop/db does not exist"},
		"a workload's older name": {guarded(inARelease), []string{renamed, pdb, service}, "blocked", "blocked", "removed"},
	} {
		t.Run(name, c.check)
	}
}

func (c changeCase) check(t *testing.T) {
	manifests, err := dump.OpenToApply("-", strings.NewReader(strings.Join(c.manifests, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	in := diagnose.Input{Snapshot: c.cluster.Store().Copy(nil), Now: fixture.Now}
	got, err := Compare(t.Context(), in, Request{}, change.Request{Manifests: manifests, Namespace: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	text := describeComparison(got)
	says, isDoubt := strings.CutPrefix(c.says, "!")
	if got.Outcome() != c.worse || got.After.Outcome != c.whole || !strings.Contains(text, says) || strings.Contains(text, "!") != isDoubt || (says == "") != (text == "") {
		t.Errorf("got %s of %s, want %s of %s and %q, in:\n%s", got.Outcome(), got.After.Outcome, c.worse, c.whole, c.says, text)
	}
	if again := rehearse(t, c.cluster, Request{}); again.Plan.Outcome != got.Before.Outcome {
		t.Errorf("the plan before is %s, and preflight gives %s", got.Before.Outcome, again.Plan.Outcome)
	}
}

func describeComparison(c *finding.Comparison) string {
	var lines []string
	for _, change := range c.Changes {
		lines = append(lines, change.Summary)
		if change.Problem != "" {
			lines = append(lines, "!"+change.Problem)
		}
	}
	for _, concern := range finding.ConcernsOf(c.Nodes, nil) {
		lines = append(lines, concern.Summary)
	}
	return strings.Join(lines, "\n")
}
