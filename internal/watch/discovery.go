package watch

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
)

// parallelRequests bounds how much is asked of the server at once, where there is a choice.
const parallelRequests = 6

// served is what discovery found. Only the groups that were asked about are
// read, so a dead aggregated API elsewhere costs nothing.
type served struct {
	// versions are each group's, the preferred first.
	versions map[string][]string
	// resources are those that matched, by resource as kubectl takes it.
	resources map[string]resource
	// broken are the groups that did not answer.
	broken map[string]error
}

// discover finds the resources that match any pattern and allow a verb.
func (c *Client) discover(ctx context.Context, patterns []pattern, verb string) (*served, error) {
	groups, err := getJSON[metav1.APIGroupList](ctx, c, "apis", nil)
	if err != nil {
		return nil, err
	}
	s := &served{versions: map[string][]string{"": {"v1"}}, resources: map[string]resource{}, broken: map[string]error{}}
	for _, group := range groups.Groups {
		for _, v := range group.Versions {
			s.versions[group.Name] = append(s.versions[group.Name], v.Version)
		}
	}
	var mu sync.Mutex
	var requests errgroup.Group
	requests.SetLimit(parallelRequests)
	for group, versions := range s.versions {
		if !slices.ContainsFunc(patterns, func(p pattern) bool { return p.coversGroup(group) }) {
			continue
		}
		requests.Go(func() error {
			found, err := c.discoverGroup(ctx, group, versions, verb)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				s.broken[group] = err
			}
			maps.DeleteFunc(found, func(_ string, r resource) bool { return !anyMatches(patterns, r.kind) })
			maps.Copy(s.resources, found)
			return nil
		})
	}
	return s, requests.Wait()
}

// discoverGroup reads every version, since a group's kinds need not all be in the preferred one.
func (c *Client) discoverGroup(ctx context.Context, group string, versions []string, verb string) (map[string]resource, error) {
	found := map[string]resource{}
	for _, version := range versions {
		list, err := getJSON[metav1.APIResourceList](ctx, c, groupPath(group, version), nil)
		if err != nil && !apierrors.IsNotFound(err) {
			return found, err
		}
		for _, api := range list.APIResources {
			if strings.Contains(api.Name, "/") || !slices.Contains(api.Verbs, verb) {
				continue
			}
			kind := cluster.KnownKind(group, api.Kind)
			if kind == nil {
				kind = cluster.NewKind(group, version, api.Name, api.Kind, api.Namespaced)
			}
			if _, seen := found[kind.Resource()]; !seen && slices.Contains(kind.Versions, version) {
				found[kind.Resource()] = resource{kind: kind, version: version}
			}
		}
	}
	return found, nil
}

// find looks up one of cluster.Kinds. An error means that it may or may not be there.
func (s *served) find(kind *cluster.Kind) (r resource, ok bool, err error) {
	if !kind.Optional {
		return preferred(kind), slices.Contains(s.versions[kind.Group], kind.Versions[0]), nil
	}
	if r, ok = s.resources[kind.Resource()]; ok {
		return r, true, nil
	}
	return r, false, s.broken[kind.Group]
}

// matching lists the resources that a pattern names. An error means that there may be more.
func (s *served) matching(p pattern) (found []resource, err error) {
	for _, r := range s.resources {
		if p.matches(r.kind.Group, r.kind.Plural) {
			found = append(found, r)
		}
	}
	for group, broken := range s.broken {
		if p.coversGroup(group) && (p.plural == wildcard || len(found) == 0) {
			err = broken
		}
	}
	return found, err
}

// optionalPatterns name the kinds that only discovery can vouch for.
func optionalPatterns(kinds []*cluster.Kind) []pattern {
	var patterns []pattern
	for _, kind := range kinds {
		if kind.Optional {
			patterns = append(patterns, patternOf(kind))
		}
	}
	return patterns
}
