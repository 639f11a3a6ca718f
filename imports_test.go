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
	NeedProgram(t, "go")
	modules := slices.Compact(slices.Sorted(slices.Values(goList("-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", "."))))
	Equal(t, slices.DeleteFunc(modules, func(m string) bool { return strings.HasPrefix(m, "golang.org/x/") }), []string{
		"github.com/BurntSushi/toml", "github.com/adrg/frontmatter", "github.com/bmatcuk/doublestar/v4", "github.com/fsnotify/fsnotify", module,
		"github.com/tidwall/jsonc", "github.com/titanous/json5", "github.com/yuin/goldmark", "go.yaml.in/yaml/v3", "gopkg.in/yaml.v2",
	})
	// What writes files, opens sockets or starts processes is in internal/support.
	for _, pkg := range goList("-deps", ".") {
		if pkg == "net" || strings.HasPrefix(pkg, module+"/internal/support/") {
			t.Errorf("the root package depends on %s", pkg)
		}
	}
}

// TestImportsPointOneWay holds each package to those of its own tier and below. A package's folder gives its tier.
func TestImportsPointOneWay(t *testing.T) {
	NeedProgram(t, "go")
	const seam, core, root, optional, program = 0, 1, 2, 3, 4
	tier := func(pkg string) int {
		switch rel := strings.TrimPrefix(pkg, module); {
		case rel == "/source":
			return seam
		case strings.HasPrefix(rel, "/internal/core/"):
			return core
		case rel == "":
			return root
		case strings.HasPrefix(rel, "/cmd/"), strings.HasPrefix(rel, "/examples/"):
			return program
		}
		return optional
	}
	for _, line := range goList("-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...") {
		pkg := strings.Fields(line)
		for _, imported := range pkg[1:] {
			if strings.HasPrefix(imported, module) && tier(imported) > tier(pkg[0]) {
				t.Errorf("%s imports %s", pkg[0], imported)
			}
		}
	}
}
