//go:build node

//nolint:thelper // A failure should point at the step that failed.
package node

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/teardown-exporter/teardown-exporter/internal/output/alerting"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/dashboardtest"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/guest"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/stack"
	"github.com/teardown-exporter/teardown-exporter/internal/testing/testenv"
)

// monitoring is a real Prometheus and Alertmanager on the host. They scrape the chart's pod through kubectl port-forward.
type monitoring struct {
	*node
	metricsAddr, uiAddr, prometheusAddr string
	forward                             *testenv.Process

	mu sync.Mutex
	// warnings are the alerts that reached the webhook, each as it first arrived.
	warnings []stack.Alert
}

func (n *node) newMonitoring(t *testing.T, metricsAddr string) *monitoring {
	return &monitoring{node: n, metricsAddr: metricsAddr, uiAddr: testenv.FreeAddr(t), prometheusAddr: testenv.FreeAddr(t)}
}

// start scrapes until the test ends.
func (m *monitoring) start(t *testing.T) {
	receiver := httptest.NewServer(stack.Receiver(m.receive))
	t.Cleanup(receiver.Close)

	rules := alerting.Defaults()
	rules.Thresholds.NodeHoldingPods, rules.Thresholds.NodeLeftovers = 10*time.Second, 10*time.Second
	// The pods that hang in their start, and the pruner, are faults of their own. They must not warn if the machine is slow.
	rules.Thresholds.PodStuck, rules.Thresholds.PrunerFailed = 24*time.Hour, 24*time.Hour
	s := stack.Stack{
		Dir: t.TempDir(), PrometheusAddr: m.prometheusAddr, AlertmanagerAddr: testenv.FreeAddr(t), Targets: []string{m.metricsAddr},
		Interval: 5 * time.Second, Rules: rules, RouteFile: filepath.Join(testenv.RepoRoot(t), "rules", "alertmanager.yaml"), Webhook: receiver.URL,
	}
	debians, _ := exec.LookPath("prometheus-alertmanager")
	for program, configure := range map[string]func() ([]string, error){cmp.Or(debians, "alertmanager"): s.AlertmanagerArgs, "prometheus": s.PrometheusArgs} {
		args, err := configure()
		must(t, err)
		testenv.StartProcess(t, exec.Command(testenv.Tool(t, program), args...))
	}
}

func (m *monitoring) receive(n stack.Notification) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, a := range n.Alerts {
		if !slices.ContainsFunc(m.warnings, func(b stack.Alert) bool { return fmt.Sprint(a.Labels) == fmt.Sprint(b.Labels) }) {
			m.warnings = append(m.warnings, a)
		}
	}
}

// eventually also keeps kubectl port-forward running, which ends when a connection fails.
func (m *monitoring) eventually(t *testing.T, check func() error) {
	t.Helper()
	guest.Eventually(t, func() error {
		if m.forward == nil || m.forward.Exited() {
			local := func(addr string) string { return strings.TrimPrefix(addr, "127.0.0.1:") }
			m.forward = testenv.StartProcess(m.owner, m.KubectlCommand(t, "port-forward", "--address=127.0.0.1", "--namespace="+release, "deployment/"+release,
				local(m.metricsAddr)+":10147", local(m.uiAddr)+":10148"))
		}
		return check()
	})
}

// warning waits for an alert, and checks that nothing has warned twice, or for anything but the node.
func (m *monitoring) warning(t *testing.T, name string) (found stack.Alert) {
	t.Helper()
	var all []stack.Alert
	m.eventually(t, func() error {
		m.mu.Lock()
		defer m.mu.Unlock()
		all = slices.Clone(m.warnings)
		if i := slices.IndexFunc(all, func(a stack.Alert) bool { return a.Labels["alertname"] == name }); i >= 0 {
			found = all[i]
			return nil
		}
		return fmt.Errorf("%s is not among %v", name, all)
	})
	allowed := map[string]bool{"TeardownNodeHoldingPods": true, "TeardownNodeLeftovers": true}
	for _, a := range all {
		if !allowed[a.Labels["alertname"]] || a.Labels["root"] != nodeRoot || a.Labels["severity"] != "warning" {
			t.Errorf("one warning too many: %v", a)
		}
		delete(allowed, a.Labels["alertname"])
	}
	return found
}

func (m *monitoring) wantPanel(t *testing.T, title, words string) {
	t.Helper()
	var queries []string
	for _, d := range dashboardtest.Load(t, testenv.RepoRoot(t)) {
		for _, p := range d.Panels {
			if p.Title == title {
				queries = append(queries, d.Expand(t, p.Targets[0].Expr, nil))
			}
		}
	}
	m.eventually(t, func() error {
		for _, query := range queries {
			if rows, err := testenv.GetOK("http://" + m.prometheusAddr + "/api/v1/query?query=" + url.QueryEscape(query)); !strings.Contains(rows, words) {
				return fmt.Errorf("panel %s lacks %q: %s: %w", title, words, rows, err)
			}
		}
		return nil
	})
	if len(queries) == 0 {
		t.Errorf("no dashboard has a panel %s", title)
	}
}

func (m *monitoring) wantLeftovers(t *testing.T) {
	t.Helper()
	a := m.warning(t, "TeardownNodeLeftovers")
	wantWords(t, "the alert", a.Annotations["description"], " process", "Cause: leftover_process")
	_, command, _ := strings.Cut(a.Annotations["description"], " Check with: ")
	wantWords(t, command, m.paste(t, command), "Left of deleted pods:")
	m.wantPanel(t, "Leftovers on nodes", `"type":"process"`)
}

func (n *node) holderSentence() string {
	return "sleep, PID " + n.culprits["held-by-pod"] + ", in pod logging/agent-x, has volume tls open"
}

var bundleLink = regexp.MustCompile(`evidence/[^"?#]+\.gz`)

func (n *node) checkOutputs(t *testing.T) {
	m := n.newMonitoring(n.owner, testenv.FreeAddr(n.owner))
	n.monitoring = m
	// The page comes first. The faults keep the guest's one CPU busy, so its exporter can be a minute behind the API,
	// and an alert that waits for seconds and not minutes would speak of what it knew before the agent's report.
	m.eventually(t, func() error {
		page, err := testenv.GetOK("http://" + m.uiAddr + "/")
		if !strings.Contains(html.UnescapeString(page), n.holderSentence()) {
			return errors.Join(err, fmt.Errorf("the page does not name the holder:\n%.3000s", page))
		}
		return nil
	})

	m.start(n.owner)
	a := m.warning(t, "TeardownNodeHoldingPods")
	t.Log(a.Annotations["description"])
	wantWords(t, "the alert", a.Annotations["description"], "Cause: mount_busy", n.holderSentence())
	wantWords(t, "the alert's link", a.Annotations["runbook_url"], "TeardownNodeHoldingPods#mount_busy")
	m.wantPanel(t, "Seen on nodes", n.holderSentence())

	m.eventually(t, func() error {
		list, err := testenv.GetOK("http://" + m.uiAddr + "/evidence")
		for _, link := range bundleLink.FindAllString(list, -1) {
			if bundle, err := testenv.GetOK("http://" + m.uiAddr + "/" + html.UnescapeString(link)); err == nil {
				must(t, os.WriteFile(n.bundle, []byte(bundle), 0o600))
				if strings.Contains(n.explain(t, "--from", n.bundle)["held-by-pod"].facts(), n.holderSentence()) {
					return nil
				}
			}
		}
		return errors.Join(err, fmt.Errorf("none of the bundles %q names the holder", bundleLink.FindAllString(list, -1)))
	})
}

func (n *node) checkBundle(t *testing.T) {
	n.PowerOff()
	n.Kubectl(t, "delete", "node", guest.Name)
	n.KillAPIServer()
	result := testenv.Run(t, exec.Command(testenv.Binary(t), "explain", "--from", n.bundle, "pod/held-by-pod", "-n", "default"))
	wantWords(t, "the bundle", strings.Join(strings.Fields(result.Stdout+result.Stderr), " "), "mount_busy", n.holderSentence())
}
