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

func manualPages() []string { return append(Must(filepath.Glob("docs/*.md")), "README.md") }

// TestDocs compiles and runs every Go block of the manual.
func TestDocs(t *testing.T) {
	program := string(Must(os.ReadFile("testdata/docs.go.txt")))
	blocks := regexp.MustCompile("(?s)```go\n(.*?)```")
	for _, page := range manualPages() {
		for i, block := range blocks.FindAllStringSubmatch(string(Must(os.ReadFile(page))), -1) {
			program += fmt.Sprintf("\nvar _ = add(%q, func() error {\n{\n%s}\nreturn nil\n})\n", fmt.Sprint(page, " #", i+1), block[1])
		}
	}
	Contains(t, runManual(t, program), "ran README.md #1")
}

// A program that follows the released manual keeps working.
func TestReleasedDocs(t *testing.T) {
	Contains(t, runManual(t, string(Must(os.ReadFile("testdata/released.go.txt")))), "ran README.md #1")
}

// runManual builds a program within this module, and runs it in a project with the sample skills.
func runManual(t *testing.T, program string) (output string) {
	t.Helper()
	if _, err := exec.LookPath("go"); err != nil {
		t.Skip("the go command is not installed")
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
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

// Every link within the manual leads to a file, and to a heading of it.
func TestDocsLinks(t *testing.T) {
	code := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	for _, page := range append(manualPages(), "CHANGELOG.md") {
		prose := code.ReplaceAllString(string(Must(os.ReadFile(page))), "")
		for _, found := range link.FindAllStringSubmatch(prose, -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
				continue
			}
			if anchor := found[2]; anchor != "" && !anchorsOf(target)[anchor] {
				t.Errorf("%s: %s has no heading #%s", page, target, anchor)
			}
		}
	}
}

func anchorsOf(page string) map[string]bool {
	punctuation := regexp.MustCompile(`[^\w -]`)
	anchors := map[string]bool{}
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(string(Must(os.ReadFile(page))), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors[strings.ReplaceAll(words, " ", "-")] = true
	}
	return anchors
}
