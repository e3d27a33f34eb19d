package advice

import (
	"slices"
	"strings"

	"github.com/teardown-exporter/teardown-exporter/internal/model/cluster"
)

// These end the text of a step whose command something may undo. Whoever knows what that is puts its name in their place.
const (
	ChangeTheSource = " Make the same change in the chart or repository that manages it."
	OrRaiseTheHPA   = " If an HPA scales it, raise the HPA's minimum instead."
)

// ChangesObject reports whether a command of KubectlOn changes this object's spec.
func ChangesObject(command, resource string, key cluster.Key) bool {
	return IsChange(command) && strings.HasPrefix(command+" ", KubectlOn(verbOf(command), resource, key)+" ")
}

// IsChange reports whether a command patches, scales or edits any object.
func IsChange(command string) bool {
	return strings.HasPrefix(command, "kubectl ") && slices.Contains([]string{"patch", "scale", "edit"}, verbOf(command))
}

func verbOf(command string) string {
	verb, _, _ := strings.Cut(strings.TrimPrefix(command, "kubectl "), " ")
	return verb
}
