package skills_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/skills/skills/internal/testkit"
)

// TestDocs compiles and runs the Go code in the manual. Each block is the body
// of a function that has what testdata/docs.go.txt declares.
func TestDocs(t *testing.T) {
	program := string(Must(os.ReadFile("testdata/docs.go.txt")))
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```")
	for _, page := range append(Must(filepath.Glob("docs/*.md")), "README.md") {
		for i, block := range blocks.FindAllStringSubmatch(string(Must(os.ReadFile(page))), -1) {
			program += fmt.Sprintf("\nvar _ = add(%q, func() error {\n{\n%s}\nreturn nil\n})\n", fmt.Sprint(page, " #", i+1), block[1])
		}
	}
	dir := Tree(t, Files{"main.go": program})
	Write(t, dir, Files{"overlay.json": fmt.Sprintf(`{"Replace": {%q: %q}}`, Must(filepath.Abs("examples/docs/main.go")), filepath.Join(dir, "main.go"))})
	binary := filepath.Join(dir, "docs.exe")
	if out, err := exec.Command("go", "build", "-overlay", dir+"/overlay.json", "-o", binary, "./examples/docs").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	Home(t, dir+"/home")
	OK(t, os.CopyFS(dir+"/project/.agents/skills", os.DirFS("examples/harness/skills")))
	OK(t, os.CopyFS(dir+"/project/downloads/brew-tea", os.DirFS("examples/harness/skills/brew-tea")))
	run := exec.Command(binary)
	run.Dir = dir + "/project"
	out, err := run.CombinedOutput()
	if err != nil || !strings.Contains(string(out), "ran README.md #1") {
		t.Fatalf("%v\n%s", err, out)
	}
}
