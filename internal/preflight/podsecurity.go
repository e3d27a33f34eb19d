package preflight

import (
	"fmt"
	"maps"
	"sync"

	"k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
)

var podSecurity = sync.OnceValue(func() policy.Evaluator {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	if err != nil {
		panic(err) // The checks are the library's own.
	}
	return evaluator
})

type securityCheck struct {
	pod   cluster.Admission
	level api.LevelVersion
}

func (a admissions) failedChecksOf(check securityCheck) []string {
	failed, known := a.failedChecks[check]
	if !known {
		pod := check.pod.Pod()
		failed = policy.AggregateCheckResults(podSecurity().EvaluatePod(check.level, &pod.ObjectMeta, &pod.Spec)).ForbiddenReasons
		a.failedChecks[check] = failed
	}
	return failed
}

// levelOf gives the strictest level for a label that is not valid, as the API server does.
func (a admissions) levelOf(namespace *cluster.Namespace) api.LevelVersion {
	if _, known := a.levels[namespace]; !known {
		levels, _ := api.PolicyToEvaluate(maps.Collect(namespace.Labels.All()), api.Policy{Enforce: api.LevelVersion{Version: api.LatestVersion()}})
		a.levels[namespace] = levels.Enforce
	}
	return a.levels[namespace]
}

// podSecurityRefusals checks a pod against the level that its namespace enforces. The API server's defaults and exemptions
// cannot be read, but a pod that was admitted under the present level shows that it is exempt.
func (d *prediction) podSecurityRefusals(p *cluster.Pod) []refusal {
	namespace := d.Snapshot.Namespace(p.Namespace())
	if namespace == nil || !namespace.Labels.Has(api.EnforceLevelLabel) {
		return nil
	}
	enforced := d.levelOf(namespace)
	pod := d.recreated(p).Admission().Security()
	failed := d.failedChecksOf(securityCheck{pod, enforced})
	// If only a new template fails, a webhook may add what it lacks.
	failsNow := len(failed) > 0 && len(d.failedChecksOf(securityCheck{p.Admission().Security(), enforced})) > 0
	if len(failed) == 0 || (failsNow && d.admittedAfter(p, namespace.EnforcedBy())) {
		return nil
	}
	lower := api.LevelPrivileged
	if len(d.failedChecksOf(securityCheck{pod, api.LevelVersion{Level: api.LevelBaseline, Version: enforced.Version}})) == 0 {
		lower = api.LevelBaseline
	}
	b := &advice.Builder{}
	b.SafeStep("Change its template so that it meets the level.", "")
	b.DisruptiveStep(fmt.Sprintf("If its owner agrees, lower the namespace's level to %s. Pod Security then protects less, until you raise it again. "+
		"From strict to open, the levels are restricted, baseline and privileged.", lower),
		advice.Kubectl("label", "namespace", namespace.Name, api.EnforceLevelLabel+"="+string(lower), "--overwrite"))
	why := fmt.Sprintf("the namespace enforces the Pod Security level %s, and these checks fail: %s.", enforced.Level, advice.List(failed))
	return []refusal{{finding.PodSecurityRefuses, failsNow, why, b.Build().Steps}}
}
