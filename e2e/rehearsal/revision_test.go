//go:build servers

package rehearsal

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
)

// revision is a change to a StatefulSet's template that no pod gets until it is evicted.
type revision struct {
	strategy appsv1.StatefulSetUpdateStrategy
	// pods is the CPU request that they have, and template the new one.
	pods, template int
	want           finding.Forecast
}

var (
	onDelete  = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
	revisions = map[string]revision{
		"grows":   {onDelete, 500, 5000, finding.WouldDeadlock},
		"shrinks": {onDelete, 2500, 500, finding.WouldDrain},
		"partition": {
			appsv1.StatefulSetUpdateStrategy{RollingUpdate: &appsv1.RollingUpdateStatefulSetStrategy{Partition: new(int32(2))}}, 500, 5000, finding.WouldDrain,
		},
	}
)

func (w *world) tryRevision(name string) error {
	p, r := &pool{name: name, parallel: 1}, revisions[name]
	p.addNode("0", 4000)
	p.addNode("1", 4000)
	template := p.addWorkload("StatefulSet", "app", 2, r.pods, maxUnavailable("1")).template.DeepCopy()
	template.Spec.Containers[0].Resources = corev1.ResourceRequirements{Requests: cpu(r.template)}
	p.restrict = func(w *world) error {
		sets := w.Client.AppsV1().StatefulSets(name)
		strategy, _ := json.Marshal(r.strategy)
		pods, _ := json.Marshal(template)
		patch := fmt.Appendf(nil, `[{"op":"add","path":"/spec/updateStrategy","value":%s},{"op":"add","path":"/spec/template","value":%s}]`, strategy, pods)
		return errors.Join(second(sets.Patch(w.ctx, "app", types.JSONPatchType, patch, metav1.PatchOptions{})), await("its controller sees the template", func() bool {
			set, err := sets.Get(w.ctx, "app", metav1.GetOptions{})
			return err == nil && set.Status.ObservedGeneration == set.Generation
		}))
	}
	t, err := w.tryPool(p)
	if err == nil && t.Plan.Outcome != r.want {
		return fmt.Errorf("got %s, want %s: %+v", t.Plan.Outcome, r.want, t.Nodes)
	}
	return err
}

func TestTheStatefulSetControllerGivesEvictedPodsTheTemplateThatWasRehearsed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var all sync.WaitGroup
	for name := range revisions {
		all.Go(func() {
			if err := w.tryRevision(name); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
	all.Wait()
}
