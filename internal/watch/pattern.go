package watch

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
)

// pattern names resources: one as PLURAL or PLURAL.GROUP, or with *.GROUP all of a group and the groups below it.
type pattern struct{ plural, group string }

const wildcard = "*"

// parsePatterns also splits each value at its commas.
func parsePatterns(values []string) ([]pattern, error) {
	var patterns []pattern
	for name := range strings.SplitSeq(strings.Join(values, ","), ",") {
		if name = strings.TrimSpace(name); name == "" {
			continue
		}
		lower := strings.ToLower(name)
		if len(validation.IsDNS1123Subdomain(strings.TrimPrefix(lower, wildcard+"."))) > 0 {
			return nil, fmt.Errorf("%q is not a resource: give a plural and its group, as in widgets.example.com, or *.example.com", name)
		}
		var p pattern
		if p.plural, p.group, _ = strings.Cut(lower, "."); !slices.Contains(patterns, p) {
			patterns = append(patterns, p)
		}
	}
	return patterns, nil
}

func patternOf(kind *cluster.Kind) pattern { return pattern{kind.Plural, kind.Group} }

func (p pattern) String() string { return strings.TrimSuffix(p.plural+"."+p.group, ".") }

func (p pattern) coversGroup(group string) bool {
	return group == p.group || (p.plural == wildcard && strings.HasSuffix(group, "."+p.group))
}

func (p pattern) matches(group, plural string) bool {
	return p.coversGroup(group) && (p.plural == wildcard || p.plural == plural)
}

func anyMatches(patterns []pattern, kind *cluster.Kind) bool {
	return slices.ContainsFunc(patterns, func(p pattern) bool { return p.matches(kind.Group, kind.Plural) })
}
