package manifests_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/teardown-exporter/teardown-exporter/internal/cluster"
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
