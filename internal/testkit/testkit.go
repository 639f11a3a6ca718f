// Package testkit sets up skills on disk for this module's tests.
package testkit

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/roots"
)

// Files maps slash-separated paths to contents. A content of "-> target" is a link.
type Files = map[string]string

// Skill returns a SKILL.md with the given name and further header lines.
func Skill(name string, header ...string) string {
	return "---\n" + strings.Join(append([]string{"name: " + name, "description: About " + name + "."}, header...), "\n") +
		"\n---\nBody of " + name + ".\n"
}

// Tree writes files into a new folder, and returns its path without links.
func Tree(t testing.TB, files Files) string {
	t.Helper()
	dir := Must(filepath.EvalSymlinks(t.TempDir()))
	Write(t, dir, files)
	return dir
}

// Write writes files below dir. "$DIR" in a content stands for dir.
func Write(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, name)
		content = strings.ReplaceAll(content, "$DIR", filepath.ToSlash(dir))
		OK(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); !isLink {
			OK(t, os.WriteFile(path, []byte(content), 0o644))
		} else if err := os.Symlink(filepath.FromSlash(target), path); err != nil {
			t.Skipf("this user cannot make links: %v", err)
		}
	}
}

// NeedLinks skips the test for a user who cannot make symbolic links, as on Windows without Developer Mode.
func NeedLinks(t testing.TB) {
	t.Helper()
	Tree(t, Files{"link": "-> target"})
}

// WriteLinksIfAble writes links below dir, or none for a user who cannot make them, and reports which.
// It is for a test that has much else to show.
func WriteLinksIfAble(t testing.TB, dir string, links Files) (written bool) {
	t.Helper()
	if os.Symlink("target", filepath.Join(t.TempDir(), "link")) != nil {
		return false
	}
	Write(t, dir, links)
	return true
}

// NeedProgram skips the test if a program is not on PATH.
func NeedProgram(t testing.TB, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil {
		t.Skip(name + " is not installed")
	}
}

// Load returns a registry of the roots.
func Load(t testing.TB, roots ...skills.Root) *skills.Registry {
	t.Helper()
	r, err := skills.New(t.Context(), skills.Options{Roots: roots})
	OK(t, err)
	return r
}

// Registry writes files and loads them as one root.
func Registry(t testing.TB, files Files) (r *skills.Registry, dir string) {
	t.Helper()
	dir = Tree(t, files)
	return Load(t, skills.Dir(dir)), dir
}

// Names returns the names of infos.
func Names(infos []skills.Info) []string {
	var names []string
	for _, info := range infos {
		names = append(names, info.Name)
	}
	return names
}

// Home makes dir the home folder, and unsets what would move the harnesses' folders.
// Claude Code's managed settings are then read from dir/managed.
func Home(t testing.TB, dir string) {
	t.Setenv("HOME", dir)
	t.Setenv("USERPROFILE", dir)
	for _, name := range []string{
		"CLAUDE_CONFIG_DIR", "CLAUDE_CODE_PLUGIN_CACHE_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR",
		"HERMES_HOME", "OPENCLAW_STATE_DIR", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME",
	} {
		t.Setenv(name, "")
	}
	managed := roots.ManagedDir
	roots.ManagedDir = filepath.ToSlash(filepath.Join(dir, "managed"))
	t.Cleanup(func() { roots.ManagedDir = managed })
}

// Data returns a path in the public corpus that SKILLS_DATA names, or skips the test.
func Data(t testing.TB, path string) string {
	t.Helper()
	dir := os.Getenv("SKILLS_DATA")
	if dir == "" {
		t.Skip("SKILLS_DATA is not set: it names a corpus of public skills that is not part of this module")
	}
	return Must(filepath.EvalSymlinks(filepath.Join(dir, path)))
}

// Generate writes n skills, each with a 300-byte description and a body of about bodySize bytes.
func Generate(t testing.TB, n, bodySize int) string {
	t.Helper()
	dir := Tree(t, nil)
	random := rand.New(rand.NewPCG(1, uint64(n)))
	// Word frequencies follow Zipf's law, as they do in real text.
	zipf := rand.NewZipf(random, 1.1, 4, 50_000)
	words := func(size int) string {
		var b strings.Builder
		for b.Len() < size {
			b.WriteString(Word(zipf.Uint64()))
			b.WriteByte(' ')
		}
		return b.String()[:size-1] + "."
	}
	for i := range n {
		name := fmt.Sprintf("skill-%06d", i)
		var body strings.Builder
		for body.Len() < bodySize {
			body.WriteString("## " + words(20) + "\n\n" + words(min(bodySize, 800)) + "\n\n")
		}
		Write(t, dir, Files{name + "/SKILL.md": "---\nname: " + name + "\ndescription: " + words(300) + "\n---\n" + body.String()})
	}
	return dir
}

// Word returns the made-up word of a given rank in frequency.
func Word(rank uint64) string {
	const consonants, vowels = "bdfgklmnprtvz", "aiou"
	var word []byte
	for rank += 52; rank > 0; rank /= 52 {
		word = append(word, consonants[rank%52/4], vowels[rank%4])
	}
	return string(word)
}

// Must returns v, and panics on an error.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// OK ends the test on an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal reports how got differs from want. Nil and empty are equal.
func Equal[T any](t testing.TB, got, want T, opts ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, append(opts, cmpopts.EquateEmpty())...); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// Contains reports each part that s lacks. A part that starts with "!" must be absent.
func Contains(t testing.TB, s string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(s, part) == absent {
			t.Errorf("contains %q: got %v, in:\n%.3000s", part, absent, s)
		}
	}
}

// Eventually waits until check returns "", and otherwise ends the test with what it last returned.
func Eventually(t interface{ Fatalf(string, ...any) }, check func() string) {
	// Shorter than Watch's safety poll, which would hide a lost event.
	deadline := time.Now().Add(20 * time.Second)
	for problem := check(); problem != ""; problem = check() {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting: %s", problem)
		}
		time.Sleep(2 * time.Millisecond)
	}
}
