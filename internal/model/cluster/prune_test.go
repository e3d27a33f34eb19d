package cluster

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/randfill"
)

// randomObjects fills every field, often with a word that some record looks for.
func randomObjects() *randfill.Filler {
	words := []string{"Ready", "True", "Running", "Failed", "Pending", "Never", "DisruptionTarget", "PodScheduled", IgnoreAnnotation, "true"}
	return randfill.NewWithSeed(1).NilChance(0.3).NumElements(1, 2).Funcs(
		func(s *string, c randfill.Continue) { *s = append(words, c.String(0))[c.Intn(len(words)+1)] },
		func(p *corev1.PodPhase, c randfill.Continue) { *p = corev1.PodPhase(words[2+c.Intn(3)]) },
		func(t *corev1.PodConditionType, c randfill.Continue) {
			*t = corev1.PodConditionType(words[c.Intn(len(words))])
		},
		func(t *corev1.NodeConditionType, _ randfill.Continue) { *t = corev1.NodeReady },
		func(f *metav1.FieldsV1, _ randfill.Continue) { *f = *metav1.NewFieldsV1(`{"f:unschedulable":{}}`) },
		func(t **metav1.Time, c randfill.Continue) {
			if c.Bool() {
				*t = new(metav1.Unix(c.Int63n(1<<31), 0))
			}
		},
	)
}

// A failure here means that a record now reads a field that is pruned, or keeps one that is reused.
func TestPruningChangesNoRecord(t *testing.T) {
	type marshaler interface{ Marshal() ([]byte, error) }
	for _, c := range []struct {
		name  string
		kind  Decoder
		whole decoder
		new   func() marshaler
	}{
		{"pods", Pods, protoDecoder(newPod), func() marshaler { return &corev1.Pod{} }},
		{"pods for placement", Pods.With(NeedPlacement), protoDecoder(newPlacedPod), func() marshaler { return &corev1.Pod{} }},
		{"nodes", Nodes, protoDecoder(newNode), func() marshaler { return &corev1.Node{} }},
		{"nodes for placement", Nodes.With(NeedPlacement), protoDecoder(newPlacedNode), func() marshaler { return &corev1.Node{} }},
	} {
		t.Run(c.name, func(t *testing.T) {
			filler := randomObjects()
			var got, want []Item
			for range 100 {
				object := c.new()
				filler.Fill(object)
				data, err := object.Marshal()
				if err != nil {
					t.Fatal(err)
				}
				pruned, prunedErr := c.kind.FromProtobuf(data)
				whole, wholeErr := c.whole.proto(data)
				if prunedErr != nil || wholeErr != nil {
					t.Fatal(prunedErr, wholeErr)
				}
				got, want = append(got, pruned), append(want, whole)
				if _, err := c.kind.FromProtobuf(data[:len(data)-1]); err == nil {
					t.Fatal("a message that is cut short was accepted")
				}
			}
			for i := range got {
				if !reflect.DeepEqual(got[i], want[i]) {
					t.Fatalf("object %d: pruned gives\n%+v\nand whole\n%+v", i, got[i].Record, want[i].Record)
				}
			}
		})
	}
}
