package evidence

import (
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
)

var (
	// secretive fields are where people put credentials. They go wherever in a spec they are, as in a Job's template.
	secretive = []string{"args", "command", "gitRepo", "volumeAttributes", "options", "mountOptions", "attachmentMetadata", "providerSpec"}
	// copyKey and copyValue spot the annotations in which kubectl and other tools keep a copy of an object.
	copyKey   = regexp.MustCompile(`last-applied|/(original|applied)$`)
	copyValue = regexp.MustCompile(`\b(env|args|command|apiVersion)\\*"?\s*:`)
	// credential spots an annotation that is one or holds one, as the checks of monitoring agents do.
	credential = regexp.MustCompile(`(?i)(passw(or)?d|token|secret|credentials?|(api|access|private)[-_]?key)\\*["']?\s*[:=]|://[^/\s:]*:[^/\s]+@`)
)

// redact removes what may be secret, and what is large and says nothing of a teardown.
func redact(kind *cluster.Kind, o *unstructured.Unstructured) {
	if !slices.Contains(cluster.Kinds, kind) {
		// Nothing is known of where another kind keeps its secrets.
		keepOnly(o.Object, "apiVersion", "kind", "metadata", "status")
		keepOnly(o.Object["status"], "conditions", "error", "errorMessage", "failureMessage", "phase")
	}
	if kind != cluster.Nodes {
		// A node's say who cordoned it, and when.
		o.SetManagedFields(nil)
	}
	if kind == cluster.Nodes {
		unstructured.RemoveNestedField(o.Object, "status", "images")
	}
	if spec, ok := o.Object["spec"].(map[string]any); ok && kind == cluster.CRDs {
		forEach(spec["versions"], func(version any) { keepOnly(version, "name", "served", "storage") })
	}
	scrub(o.Object)
}

func scrub(value any) {
	forEach(value, scrub)
	fields, _ := value.(map[string]any)
	for name, field := range fields {
		switch {
		case slices.Contains(secretive, name):
			delete(fields, name)
		case name == "httpGet":
			keepOnly(field, "port", "scheme")
		case name == "env":
			forEach(field, func(variable any) { keepOnly(variable, "name", "valueFrom") })
		case name == "clientConfig":
			// A webhook's URL may carry a token.
			keepOnly(field, "service")
		case name == "annotations":
			annotations, _ := field.(map[string]any)
			maps.DeleteFunc(annotations, func(key string, value any) bool {
				text, _ := value.(string)
				return copyKey.MatchString(key) || copyValue.MatchString(text) || credential.MatchString(key+"="+text)
			})
		case name != "labels" && name != "matchLabels":
			scrub(field)
		}
	}
}

func forEach(list any, visit func(any)) {
	entries, _ := list.([]any)
	for _, entry := range entries {
		visit(entry)
	}
}

func keepOnly(object any, names ...string) {
	fields, _ := object.(map[string]any)
	maps.DeleteFunc(fields, func(name string, _ any) bool { return !slices.Contains(names, name) })
}
