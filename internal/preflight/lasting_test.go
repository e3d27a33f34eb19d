package preflight

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/fixture"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/stories"
)

const byHelm = "annotations: {meta.helm.sh/release-name: store, meta.helm.sh/release-namespace: shop}"

// withDeployment adds the record of the Deployment of replicas.
func withDeployment(c *fixture.Cluster, metadata, template string, replicas int) *fixture.Cluster {
	return c.YAML(cluster.DeploymentClues, fmt.Sprintf(`{metadata: {namespace: shop, name: db, %s},
		spec: {replicas: %d, template: {metadata: {%s}, spec: {containers: [{name: db}]}}}}`, metadata, replicas, template))
}

// withOwnPDB replaces the PDB of replicas.
func withOwnPDB(c *fixture.Cluster, metadata, limit, status string) *fixture.Cluster {
	return c.YAML(cluster.PDBs, fmt.Sprintf(`{metadata: {namespace: shop, name: db, %s}, spec: {selector: {matchLabels: {app: db}}, %s}, status: {%s}}`, metadata, limit, status))
}

func TestFixesLast(t *testing.T) {
	const optOut = `annotations: {karpenter.sh/do-not-disrupt: "true"}`
	tight := func(metadata string) *fixture.Cluster {
		return withOwnPDB(withDeployment(replicas(pool("", ""), "n1 n2"), "", "", 2), metadata, "minAvailable: 2", stories.PDBStatus(2, 2, 2))
	}
	scaled := func(metadata string, most int) *fixture.Cluster {
		return tight("").YAML(cluster.HPAClues, fmt.Sprintf(`{metadata: {namespace: shop, name: auto, %s},
			spec: {scaleTargetRef: {kind: Deployment, name: db}, minReplicas: 2, maxReplicas: %d}}`, metadata, most))
	}
	optingOut := func(options ...fixture.PodOption) *fixture.Cluster {
		return replicas(pool("metadata: {labels: {karpenter.sh/nodepool: a}}", ""), "n1 n2", append(options, with[corev1.Pod]("metadata: {"+optOut+"}"))...)
	}
	ownedBy := func(kind string) fixture.PodOption {
		return with[corev1.Pod]("metadata: {ownerReferences: [{kind: " + kind + ", name: db, controller: true}]}")
	}
	for name, c := range map[string]struct {
		cluster    *fixture.Cluster
		has, lacks string
	}{
		"an opt-out in the template": {
			withDeployment(optingOut(), byHelm, optOut, 2),
			`Helm release shop/store manages this Deployment and would undo the command or fail on it, so make a lasting change there. kubectl patch deployment/db -n shop ` +
				`--type=merge -p '{"spec":{"template":{"metadata":{"annotations":{"karpenter.sh/do-not-disrupt":null}}}}}'`, "chart or repository",
		},
		"an opt-out of an unread workload": {optingOut(), "kubectl patch deployment/db", "manages this"},
		"an opt-out on the pod alone":      {withDeployment(optingOut(), "", "", 2), "kubectl annotate pod/db-0", "patch"},
		"an opt-out of a Job":              {optingOut(ownedBy("Job")), "Wait for its pods to finish", "patch"},
		"an opt-out from an operator":      {optingOut(ownedBy("Ledger")), "from Ledger shop/db, which makes the pods", "patch"},

		"replicas":            {tight(""), "--replicas=3 --current-replicas=2 none", "disruptive}, {Add"},
		"an HPA":              {scaled("", 9), `hpa/auto -n shop --type=merge -p '{"spec":{"minReplicas":3,"maxReplicas":9}}'`, "kubectl scale"},
		"an HPA at its limit": {scaled("", 2), `{"minReplicas":3,"maxReplicas":3}`, "If an HPA"},
		"KEDA's HPA":          {scaled("ownerReferences: [{kind: ScaledObject, name: queue, controller: true}]", 9), "ScaledObject shop/queue manages this HPA", "kubectl scale"},

		"a quota": {
			tight("").YAML(cluster.QuotaClues, "{metadata: {namespace: shop, name: q, "+byHelm+"}, status: {hard: {pods: 2}, used: {pods: 2}}}"),
			"Helm release shop/store manages this ResourceQuota", "manages this PDB",
		},
		"the last resort":      {tight(""), `{"minAvailable":null,"maxUnavailable":1}`, "manages this"},
		"pods that are wanted": {withDeployment(tight(""), "", "", 3), `{"minAvailable":1,"maxUnavailable":null}`, `"maxUnavailable":1`},
		"a Helm release":       {tight(byHelm), "Helm release shop/store manages this PDB", "manages this Deployment"},
		"its own field":        {tight(byHelm), `{"minAvailable":1,"maxUnavailable":null}`, `"maxUnavailable":1`},
		"a Flux HelmRelease": {
			tight(byHelm + ", labels: {helm.toolkit.fluxcd.io/name: store, helm.toolkit.fluxcd.io/namespace: flux}"), "Flux HelmRelease flux/store manages", "Helm release",
		},
		"an Application":          {tight("annotations: {argocd.argoproj.io/tracking-id: 'apps_store:policy/PodDisruptionBudget:shop/db'}"), "Argo CD Application apps/store manages", "Helm"},
		"a copied tracking ID":    {tight("annotations: {argocd.argoproj.io/tracking-id: 'store:example.com/Ledger:shop/other'}"), "chart or repository", "Argo CD"},
		"an Application by label": {tight("labels: {app.kubernetes.io/instance: store}, managedFields: [{manager: argocd-controller}]"), "Argo CD Application store manages", "Helm"},
		"only that label":         {tight("labels: {app.kubernetes.io/instance: store}"), "chart or repository", "Argo CD"},
		"an operator's object":    {tight(byHelm + ", ownerReferences: [{kind: Ledger, name: main, controller: true}]"), "Ledger shop/main manages this PDB", "Helm"},
	} {
		node := rehearse(t, c.cluster, Request{Nodes: []string{"n1"}}).Nodes[0]
		steps := node.Problems[0].Steps
		if text := fmt.Sprint(steps); !strings.Contains(text, c.has) || strings.Contains(text, c.lacks) {
			t.Errorf("%s: want %q and not %q in %s", name, c.has, c.lacks, text)
		}
		if fix := node.Pods[0].Fix; fix == nil || *fix != steps[0] {
			t.Errorf("%s: the pod's fix is %v, and the first step %v", name, fix, steps[0])
		}
	}
}

func TestEveryDoubtHasAStep(t *testing.T) {
	for want, c := range map[finding.Cause]*fixture.Cluster{
		finding.NotModelled:      replicas(pool("", ""), "n1 n2", spec("schedulerName: volcano")),
		finding.Finalizer:        replicas(pool("", ""), "n1 n2", with[corev1.Pod]("metadata: {finalizers: [example.com/keep]}")),
		finding.PlacementUnknown: replicas(pool("", ""), "n1 n2", fixture.Mounts("absent")).Unread(cluster.PVCs),
	} {
		problems := rehearse(t, c, Request{Nodes: []string{"n1"}}).Nodes[0].Problems
		if len(problems) != 1 || problems[0].Cause != want || len(problems[0].Steps) == 0 || problems[0].Steps[0].Command == "" {
			t.Errorf("want %s with a command, got %+v", want, problems)
		}
	}
}

func TestAnOwnerAcceptsRisksAndOutagesButNothingWorse(t *testing.T) {
	ignore := func(value string) string { return "annotations: {teardown-exporter/ignore: '" + value + "'}" }
	risky := func(options ...fixture.PodOption) *fixture.Cluster {
		return replicas(pool("", ""), "n1 n2", append(options, spec("schedulerName: volcano"))...)
	}
	pinned := func(nodes string) *fixture.Cluster {
		return replicas(pool("", ""), nodes, spec("nodeSelector: {kubernetes.io/hostname: n1}"))
	}
	onPDB := func(c *fixture.Cluster, value string, pods int) *fixture.Cluster {
		return withOwnPDB(c, ignore(value), "maxUnavailable: 1", stories.PDBStatus(pods-1, pods, pods))
	}
	for name, c := range map[string]struct {
		cluster *fixture.Cluster
		want    finding.Forecast
	}{
		"on the PDB":        {onPDB(risky(), "true", 2), "drains"},
		"on the Deployment": {withDeployment(risky(), ignore("2999-01-01"), "", 2), "drains"},
		"on the pods":       {risky(with[corev1.Pod]("metadata: {" + ignore("true") + "}")), "drains"},
		"until yesterday":   {onPDB(risky(), "2001-01-01", 2), "at_risk"},
		"with a typo":       {onPDB(risky(), "yes", 2), "at_risk"},
		"an outage":         {onPDB(pinned("n1"), "true", 1), "drains"},
		"a deadlock":        {onPDB(pinned("n1 n1"), "true", 2), "deadlock"},
		"a refusal":         {withOwnPDB(risky(), ignore("true"), "minAvailable: 2", stories.PDBStatus(2, 2, 2)), "blocked"},
		"what was not read": {onPDB(replicas(pool("", ""), "n1 n2", fixture.Mounts("absent")).Unread(cluster.PVCs), "true", 2), "unknown"},
		"another's risk":    {onPDB(risky(), "true", 2).Pod("shop", "web", fixture.On("n1"), fixture.OwnedBy("ReplicaSet/web"), spec("schedulerName: volcano")), "at_risk"},
	} {
		answer := rehearse(t, c.cluster, Request{Nodes: []string{"n1"}})
		if node := answer.Nodes[0]; node.Outcome != c.want || answer.Plan.Outcome != c.want || len(node.Problems) == 0 {
			t.Errorf("%s: got %s, want %s and the problem still listed: %+v", name, node.Outcome, c.want, node.Problems)
		}
	}
}
