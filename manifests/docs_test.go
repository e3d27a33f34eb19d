package manifests_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
	"github.com/teardown-exporter/teardown-exporter/internal/testenv"
)

func page(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile("../docs/" + name)
	must(t, err)
	return string(content)
}

func TestSecurityPageNamesEveryKind(t *testing.T) {
	t.Parallel()
	text := page(t, "security.md")
	for _, kind := range cluster.Kinds {
		if !strings.Contains(text, "`"+kind.Plural+"`") {
			t.Errorf("docs/security.md does not say why %s are read", kind.Resource())
		}
	}
}

func TestInstallPageCommandsRender(t *testing.T) {
	t.Parallel()
	text := strings.NewReplacer("\\\n", "", "manifests/", "", "$IMAGE", "registry.test/exporter", "$STACK", "stack").Replace(page(t, "install.md"))
	commands := regexp.MustCompile(`(?m)^helm install teardown-exporter chart (.+)$`).FindAllStringSubmatch(text, -1)
	if len(commands) == 0 {
		t.Fatal("docs/install.md has no helm install")
	}
	for _, command := range commands {
		if image := podOf(t, render(t, strings.Fields(command[1])...)).Containers[0].Image; !strings.HasPrefix(image, "registry.test/exporter:") {
			t.Errorf("%s runs the image %s", command[0], image)
		}
	}
}

func TestInstallPageScrapeConfig(t *testing.T) {
	t.Parallel()
	_, rest, found := strings.Cut(page(t, "install.md"), "```yaml\n")
	if !found {
		t.Fatal("docs/install.md has no scrape configuration")
	}
	config, _, _ := strings.Cut(rest, "```")
	path := filepath.Join(t.TempDir(), "prometheus.yaml")
	must(t, os.WriteFile(path, []byte(config), 0o600))
	testenv.MustRun(t, exec.Command(testenv.Tool(t, "promtool"), "check", "config", "--syntax-only", path))
}
