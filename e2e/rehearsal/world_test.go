//go:build servers

// Package rehearsal lets the real scheduler, controllers and kubectl judge what preflight predicts.
package rehearsal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/teardown-exporter/teardown-exporter/internal/model/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/testenv"
)

// The stand-in kubelet reads these annotations of a pod. The first two are durations.
const (
	startAnnotation = "test/start"
	stopAnnotation  = "test/stop"
	neverReady      = "test/never-ready"
	// The kubelet of a node with this suffix stops no pod.
	deadSuffix = "-dead"
)

// world is a control plane with a scheduler, and one stand-in kubelet for all its nodes. Its methods
// return errors, since many pools use it at the same time.
type world struct {
	*testenv.Cluster
	tb         testing.TB
	ctx        context.Context
	pods, pdbs cache.Indexer
	// handled has the work that the kubelet has begun.
	handled sync.Map
}

func newWorld(tb testing.TB) *world {
	tb.Helper()
	w := &world{Cluster: testenv.Start(tb, testenv.Options{Enable: []string{"pod-garbage-collector-controller"}}), tb: tb, ctx: tb.Context()}
	w.StartScheduler(tb)
	testenv.Binary(tb)
	w.Apply(tb,
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "high"}, Value: 1000},
		&schedulingv1.PriorityClass{ObjectMeta: metav1.ObjectMeta{Name: "middle"}, Value: 500},
		&nodev1.RuntimeClass{ObjectMeta: metav1.ObjectMeta{Name: "sandbox"}, Handler: "sandbox", Overhead: &nodev1.Overhead{PodFixed: cpu(200)}},
	)
	w.pdbs = w.follow(w.Client.PolicyV1().RESTClient(), "poddisruptionbudgets", &policyv1.PodDisruptionBudget{}, func(any) {})
	w.pods = w.follow(w.Client.CoreV1().RESTClient(), "pods", &corev1.Pod{}, w.kubelet)
	w.follow(w.Client.AppsV1().RESTClient(), "replicasets", &appsv1.ReplicaSet{}, w.shortenBackOff)
	return w
}

// shortenBackOff touches a ReplicaSet that a quota has refused, so that it tries again in seconds and not in up to 17 minutes.
func (w *world) shortenBackOff(o any) {
	set := o.(*appsv1.ReplicaSet)
	if !slices.ContainsFunc(set.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool { return strings.Contains(c.Message, "exceeded quota") }) {
		return
	}
	if _, begun := w.handled.LoadOrStore(set.UID, true); begun {
		return
	}
	time.AfterFunc(3*time.Second, func() {
		w.handled.Delete(set.UID)
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{"test/touched":%q}}}`, time.Now())
		_, _ = w.Client.AppsV1().ReplicaSets(set.Namespace).Patch(w.ctx, set.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	})
}

func (w *world) follow(client rest.Interface, resource string, object runtime.Object, changed func(any)) cache.Indexer {
	informer := cache.NewSharedIndexInformer(cache.NewListWatchFromClient(client, resource, "", fields.Everything()), object, 0,
		cache.Indexers{cache.NamespaceIndex: cache.MetaNamespaceIndexFunc})
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: changed, UpdateFunc: func(_, o any) { changed(o) }}); err != nil {
		w.tb.Fatal(err)
	}
	go informer.RunWithContext(w.ctx)
	return informer.GetIndexer()
}

func in[T any](index cache.Indexer, namespace string) (all []T) {
	objects, _ := index.ByIndex(cache.NamespaceIndex, namespace)
	for _, o := range objects {
		all = append(all, o.(T))
	}
	return all
}

func (w *world) kubelet(o any) {
	pod := o.(*corev1.Pod)
	pods := w.Client.CoreV1().Pods(pod.Namespace)
	later := func(annotation string, do func() error) {
		if _, begun := w.handled.LoadOrStore(string(pod.UID)+annotation, true); begun {
			return
		}
		delay, _ := time.ParseDuration(pod.Annotations[annotation])
		time.AfterFunc(delay, func() {
			for err := do(); err != nil && w.ctx.Err() == nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) && !apierrors.IsInvalid(err); err = do() {
				time.Sleep(time.Second)
			}
		})
	}
	switch {
	case pod.Spec.NodeName == "":
	case pod.DeletionTimestamp == nil:
		later(startAnnotation, func() error {
			status := map[bool]string{false: "True", true: "False"}[pod.Annotations[neverReady] != ""]
			patch := fmt.Sprintf(`{"metadata":{"uid":%q},"status":{"phase":"Running","conditions":[{"type":"Ready","status":%q,"lastTransitionTime":%q}]}}`,
				pod.UID, status, time.Now().UTC().Format(time.RFC3339))
			_, err := pods.Patch(w.ctx, pod.Name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, "status")
			return err
		})
	case !strings.HasSuffix(pod.Spec.NodeName, deadSuffix):
		later(stopAnnotation, func() error {
			// A StatefulSet's pod that is back before the PDB's controller has seen it go counts as disrupted for two minutes.
			if slices.ContainsFunc(in[*policyv1.PodDisruptionBudget](w.pdbs, pod.Namespace), func(pdb *policyv1.PodDisruptionBudget) bool {
				_, unseen := pdb.Status.DisruptedPods[pod.Name]
				return unseen
			}) {
				return errors.New("the controller is behind")
			}
			return pods.Delete(w.ctx, pod.Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: &metav1.Preconditions{UID: &pod.UID}})
		})
	}
}

// answer is what preflight prints.
type answer struct {
	Plan  finding.Plan
	Nodes []finding.NodePreflight
}

func (w *world) preflight(args ...string) (a answer, err error) {
	out, err := w.Command(w.tb, testenv.Binary(w.tb), append([]string{"preflight", "-o", "json"}, args...)...).Output()
	if exit, ok := err.(*exec.ExitError); ok && exit.ExitCode() != 2 { //nolint:errorlint // Output does not wrap it.
		return a, fmt.Errorf("preflight: %w: %s", err, exit.Stderr)
	}
	if jsonErr := json.Unmarshal(out, &a); jsonErr != nil {
		return a, jsonErr
	}
	if (err != nil) != a.Plan.Outcome.Fails() {
		return a, fmt.Errorf("the plan's outcome is %s, and the exit status is %v", a.Plan.Outcome, err) //nolint:errorlint // It may be nil.
	}
	return a, nil
}

// cordon also does the node lifecycle controller's part, which is the taint.
func (w *world) cordon(node *corev1.Node, on bool) error {
	spec := corev1.NodeSpec{Taints: append([]corev1.Taint{}, node.Spec.Taints...)}
	if on {
		spec.Taints = append(spec.Taints, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	taints, _ := json.Marshal(spec.Taints)
	_, err := w.Client.CoreV1().Nodes().Patch(w.ctx, node.Name, types.MergePatchType, fmt.Appendf(nil, `{"spec":{"unschedulable":%t,"taints":%s}}`, on, taints), metav1.PatchOptions{})
	return err
}

// drain starts kubectl drain. The channel gets its result, and stop ends it.
func (w *world) drain(node string) (result chan error, stop func()) {
	cmd := w.KubectlCommand(w.tb, "drain", node, "--ignore-daemonsets", "--force", "--delete-emptydir-data")
	var output strings.Builder
	cmd.Stdout, cmd.Stderr, result = &output, &output, make(chan error, 1)
	if err := cmd.Start(); err != nil {
		result <- err
		return result, func() {}
	}
	go func() {
		if err := cmd.Wait(); err != nil {
			result <- fmt.Errorf("kubectl drain %s: %w: %s", node, err, output.String())
		}
		close(result)
	}()
	return result, func() { _ = cmd.Process.Kill() }
}
