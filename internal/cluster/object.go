package cluster

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Object is the record of an object of any other kind.
type Object struct{ Meta }

// anyObject is metadata and, in JSON, the places where controllers commonly report an error.
type anyObject struct {
	metav1.PartialObjectMetadata
	Status struct {
		Conditions                          conditions
		Error, ErrorMessage, FailureMessage string
	}
}

func newObject(o *anyObject) Record {
	problem := cmp.Or(o.Status.Error, o.Status.ErrorMessage, o.Status.FailureMessage, o.Status.Conditions.problem())
	return &Object{newMeta(&o.ObjectMeta).withProblem(problem)}
}

// problem is the message of the first condition that reads as bad news.
func (list conditions) problem() string {
	for _, c := range list {
		negative := slices.ContainsFunc([]string{"Fail", "Error", "Degraded", "Stalled", "Blocked"}, func(word string) bool {
			return strings.Contains(c.Type, word)
		})
		if c.Message != "" && (c.Status == string(metav1.ConditionTrue)) == negative {
			return c.Type + "=" + c.Status + ": " + c.Message
		}
	}
	return ""
}
