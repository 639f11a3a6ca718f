package skills_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	. "github.com/skills/skills/internal/testkit"
)

const module = "github.com/skills/skills"

func goList(args ...string) []string {
	return strings.Split(strings.TrimSpace(string(Must(exec.Command("go", append([]string{"list"}, args...)...).Output()))), "\n")
}

// TestRootDependencies guards what a program links that imports only this package.
func TestRootDependencies(t *testing.T) {
	modules := slices.Compact(slices.Sorted(slices.Values(goList("-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "."))))
	Equal(t, slices.DeleteFunc(modules, func(m string) bool { return strings.HasPrefix(m, "golang.org/x/") }), []string{
		"github.com/BurntSushi/toml", "github.com/adrg/frontmatter", "github.com/fsnotify/fsnotify", module,
		"github.com/yuin/goldmark", "go.yaml.in/yaml/v3", "gopkg.in/yaml.v2",
	})
	// These are how the module writes files, opens sockets and starts processes.
	for _, pkg := range goList("-deps", ".") {
		if slices.Contains([]string{"net", "net/http", module + "/internal/atomicfile", module + "/internal/proc"}, pkg) {
			t.Errorf("the root package depends on %s", pkg)
		}
	}
}

// TestImportsPointOneWay holds each package to those of its own layer and below.
func TestImportsPointOneWay(t *testing.T) {
	layer := func(pkg string) int {
		switch rel := strings.TrimPrefix(pkg, module); {
		case strings.HasPrefix(rel, "/cmd/"), strings.HasPrefix(rel, "/examples/"):
			return 3
		case rel == "/internal/local", rel == "/internal/publish", rel == "/internal/testkit": // shared by optional packages
			return 2
		case strings.HasPrefix(rel, "/internal/"):
			return 0
		case rel == "":
			return 1
		}
		return 2
	}
	for _, line := range goList("-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		pkg := strings.Fields(line)
		for _, imported := range pkg[1:] {
			if strings.HasPrefix(imported, module) && layer(imported) > layer(pkg[0]) {
				t.Errorf("%s imports %s", pkg[0], imported)
			}
		}
	}
}
