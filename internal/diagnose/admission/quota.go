package admission

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/diagnose/advice"
	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// ExplainQuota adds the steps that make room in a quota for one more pod like this one, and returns a sentence that says what is full.
// If there is room, it adds nothing and returns "". Of a pod that was read without its resources, it checks only the number of pods.
func ExplainQuota(b *advice.Builder, quota *cluster.Quota, p *cluster.Pod) string {
	usage := p.Admission().Usage()
	var full, raised []string
	for _, name := range slices.Sorted(maps.Keys(quota.Hard)) {
		hard, used, needed := quota.Hard[name], quota.Used[name], usage[name].DeepCopy()
		if needed.IsZero() {
			continue
		}
		needed.Add(used)
		if needed.Cmp(hard) > 0 {
			full = append(full, fmt.Sprintf("%s of %s %s", &used, &hard, name))
			raised = append(raised, advice.JSON(string(name))+":"+advice.JSON(needed.String()))
		}
	}
	if len(full) == 0 {
		return ""
	}
	b.BasedOn(cluster.QuotaClues, quota.Key)
	b.SafeStep("Raise the quota, so that it has room for one more pod.", advice.MergePatch("resourcequota", quota.Key, `{"spec":{"hard":{`+strings.Join(raised, ",")+`}}}`))
	return fmt.Sprintf("ResourceQuota %s has no room, with %s in use.", quota.Key, advice.List(full))
}
