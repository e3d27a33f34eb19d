package diagnose

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"al.essio.dev/pkg/shellescape"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/finding"
	"github.com/teardown-exporter/teardown-exporter/internal/prose"
)

// fewListed is how many of a kind of thing an explanation names before it counts the rest.
const fewListed = 5

// notes builds an explanation.
type notes struct{ finding.Explanation }

func (n *notes) sum(format string, args ...any) { n.Summary = fmt.Sprintf(format, args...) }

func (n *notes) see(format string, args ...any) {
	n.Evidence = append(n.Evidence, fmt.Sprintf(format, args...))
}

func (n *notes) step(risk finding.Risk, text, command string) {
	n.Steps = append(n.Steps, finding.Step{Text: text, Command: command, Risk: risk})
}

func (n *notes) look(text, command string)    { n.step(finding.RiskNone, text, command) }
func (n *notes) disrupt(text, command string) { n.step(finding.RiskDisruptive, text, command) }
func (n *notes) force(text, command string)   { n.step(finding.RiskDataLoss, text, command) }

// rests notes an object that the verdict rests on.
func (n *notes) rests(kind *cluster.Kind, key cluster.Key) {
	if o := (finding.Object{Resource: kind.Resource(), Namespace: key.Namespace, Name: key.Name}); !slices.Contains(n.Objects, o) {
		n.Objects = append(n.Objects, o)
	}
}

func (n *notes) event(e *cluster.Event) {
	n.see("Event %s (%s): %s", e.Reason, count(e.Count, "time"), e.Message)
	n.rests(cluster.Events, e.Key)
}

var riskOrder = []finding.Risk{finding.RiskNone, finding.RiskDisruptive, finding.RiskDataLoss}

func (n *notes) done() finding.Explanation {
	slices.SortStableFunc(n.Steps, func(a, b finding.Step) int {
		return cmp.Compare(slices.Index(riskOrder, a.Risk), slices.Index(riskOrder, b.Risk))
	})
	return n.Explanation
}

// command quotes each word for a POSIX shell.
func command(words ...string) string { return shellescape.QuoteCommand(words) }

func kubectl(words ...string) string { return "kubectl " + command(words...) }

// kubectlOn is a kubectl command on one object. TYPE/NAME keeps a name from being read as a flag.
func kubectlOn(verb, resource string, key cluster.Key, more ...string) string {
	words := []string{verb, resource + "/" + key.Name}
	if key.Namespace != "" {
		words = append(words, "-n", key.Namespace)
	}
	return kubectl(append(words, more...)...)
}

func explainCommand(target string) string { return command("teardown-exporter", "explain", target) }

// patchOp is one operation of a JSON patch.
type patchOp struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value string `json:"value,omitempty"`
}

func jsonPatch(resource string, key cluster.Key, ops ...patchOp) string {
	return kubectlOn("patch", resource, key, "--type=json", "-p", toJSON(ops))
}

func toJSON[T string | []patchOp](value T) string {
	data, _ := json.Marshal(value) // Strings always encode.
	return string(data)
}

func count[N int | int32](n N, noun string) string { return prose.Count(int(n), noun) }

// listed joins the first few names and counts the rest.
func listed(names []string) string { return prose.List(names, fewListed) }

func few[T any](items []T) []T { return items[:min(len(items), fewListed)] }

func podNames(pods []*cluster.Pod) []string {
	names := make([]string, len(pods))
	for i, p := range pods {
		names[i] = p.Name
	}
	return names
}

// chain notes the links that a finding waits for, where they are findings themselves.
func (d *diagnosis) chain(n *notes, links []link) {
	for _, l := range links {
		if l.ref.Kind != "" && d.On(l.subject) {
			n.WaitsFor = append(n.WaitsFor, l.ref)
		}
	}
}

func (n *notes) fixRoot(root finding.Root) {
	n.look(fmt.Sprintf("Fix %s. This then finishes by itself.", root), explainCommand(string(root)))
}
