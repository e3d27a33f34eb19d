package cluster

import corev1 "k8s.io/api/core/v1"

// Needs are the fields that a feature asks for, on top of what every record has. A running exporter asks for none.
type Needs uint8

const (
	// NeedPlacement is what the scheduler reads of pods, nodes and PVCs, and the pods behind each Service.
	NeedPlacement Needs = 1 << iota
	// NeedContents asks a dump for the Content of every object. A cluster is listed again for that.
	NeedContents
	// NeedTemplates is the Template of each Deployment and StatefulSet, and what manages each ServiceAccount.
	NeedTemplates
)

// Decoder makes the records of one kind. The methods are those of Kind.
type Decoder interface {
	FromJSON(data []byte) (Item, error)
	CheckJSON(data []byte) (Item, error)
	FromProtobuf(data []byte) (Item, error)
}

var placementDecoders = map[*Kind]*Kind{
	Pods:             withDecoder(Pods, placedPodDecoder()),
	Nodes:            withDecoder(Nodes, prunedDecoder(newPlacedNode, unreadOfPlacedNode, (*corev1.Node).Reset)),
	StatefulSetClues: withDecoder(StatefulSetClues, protoDecoder(newPlacedStatefulSet)),
	PVCs:             withDecoder(PVCs, protoDecoder(newPlacedPVC)),
	EndpointSlices:   withDecoder(EndpointSlices, protoDecoder(newPlacedEndpointSlice)),
}

var templateDecoders = map[*Kind]*Kind{
	DeploymentClues:     withDecoder(DeploymentClues, protoDecoder(newDeploymentWithTemplate)),
	StatefulSetClues:    withDecoder(StatefulSetClues, protoDecoder(newStatefulSetWithTemplate)),
	ServiceAccountClues: withDecoder(ServiceAccountClues, protoDecoder(newServiceAccount)),
}

func withDecoder(k *Kind, d decoder) *Kind {
	other := *k
	other.decoder = d
	return &other
}

// With returns the decoder whose records have the fields that are needed.
func (k *Kind) With(needs Needs) Decoder {
	if d := templateDecoders[k]; d != nil && needs&NeedTemplates != 0 {
		return d
	}
	if d := placementDecoders[k]; d != nil && needs&NeedPlacement != 0 {
		return d
	}
	return k
}
