package skills_test

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

// resolve returns the ID that name stands for, or the error's text.
func resolve(t *testing.T, r *skills.Registry, name string) string {
	t.Helper()
	info, err := r.Lookup(name)
	if err == nil {
		return info.ID
	}
	if !errors.Is(err, skills.ErrNotFound) {
		t.Errorf("%v is not ErrNotFound", err)
	}
	return err.Error()
}

func TestNames(t *testing.T) {
	dir := Tree(t, at(Files{"s/kite/SKILL.md": Skill("Kite Flying"), "s/x/SKILL.md": Skill("a<b")},
		"red/skills/setup", "blue/skills/setup", "blue/skills/paint", "elsewhere"))
	r := Load(t, skills.Dir(dir+"/s"), skills.Plugin(dir+"/red"), skills.Plugin(dir+"/blue"))
	for name, want := range map[string]string{
		"Kite Flying": "Kite Flying", "kite_flying": "Kite Flying", "kite": "Kite Flying",
		"blue:setup": "blue:setup", "RED:Setup": "red:setup", "paint": "blue:paint", "a&lt;b": "a<b",
	} {
		Equal(t, resolve(t, r, name), want)
	}
	Contains(t, resolve(t, r, "setup"), "red:setup, blue:setup")
	Contains(t, resolve(t, r, "pain"), "Near names: blue:paint")
	Contains(t, resolve(t, r, "../elsewhere"), "not found")
	Contains(t, resolve(t, r, ""), "not found")
}

func TestClashes(t *testing.T) {
	ship := func(body string) string { return Skill("ship") + body }
	dir := Tree(t, Files{"p/a/SKILL.md": ship("A"), "p/b/SKILL.md": ship("B"), "p/ship/SKILL.md": ship("P"), "u/ship/SKILL.md": ship("U")})
	r := Load(t, skills.Dir(dir+"/p").As(skills.ScopeProject, "project"), skills.Dir(dir+"/u").As(skills.ScopeUser, "user"))
	Equal(t, Names(r.List()), []string{"ship"})
	Equal(t, strings.Count(r.IndexPrompt(), "- "), 1)
	for id, want := range map[string]string{"ship": "P", "project:ship": "A", "project:ship~2": "B", "user:ship": "U"} {
		s := Must(r.Open(id))
		Equal(t, []string{s.Name, s.ID, s.Body[len(s.Body)-1:]}, []string{"ship", id, want})
	}
	Equal(t, codes(r.Diagnostics()), "shadowed shadowed shadowed")
	Contains(t, r.Diagnostics()[2].Message, "user:ship", Must(r.Lookup("ship")).Location)

	users := r.Filter(func(info skills.Info) bool { return info.Scope == skills.ScopeUser })
	Contains(t, resolve(t, users, "ship"), "not found")
	Contains(t, fmt.Sprint(users.Diagnostics()), "user:ship", "!"+Must(r.Lookup("ship")).Location)
}

func TestFilter(t *testing.T) {
	dir := Tree(t, at(Files{"s/secret/SKILL.md": "# Secret\nUnheaded.", "s/secret/plan.md": "x", "s/broken/SKILL.md": "", "s/link": "-> nowhere"},
		"s/a", "s/b", "p/skills/secret"))
	r := Load(t, skills.Dir(dir+"/s"), skills.Plugin(dir+"/p"))
	hidden := map[string]bool{"secret": true, "broken": true}
	view := r.Filter(func(info skills.Info) bool { return !hidden[info.Name] })
	Equal(t, Names(view.List()), []string{"a", "b", "p:secret"})
	Equal(t, codes(view.Diagnostics()), "")
	for _, name := range []string{"secret", "SECRET", "secrets", "broken"} {
		Contains(t, resolve(t, view, name), "not found", "!names: secret", "!, secret", "!not loaded")
	}
	if _, err := view.Read("a", "../secret/plan.md"); !errors.Is(err, skills.ErrOutside) {
		t.Errorf("Read: %v", err)
	}
	if _, _, ok := view.Owner(dir + "/s/secret/plan.md"); ok {
		t.Error("Owner knows a filtered skill")
	}
	Equal(t, Names(view.Filter(func(info skills.Info) bool { return info.Name != "a" }).List()), []string{"b", "p:secret"})

	// What is cached follows the filter's answers.
	versions := map[string]bool{}
	for _, name := range []string{"", "p:secret", "a", "b"} {
		hidden[name] = true
		Contains(t, view.IndexPrompt(), "!- "+name+":")
		versions[view.Version()] = true
		delete(hidden, name)
	}
	Equal(t, len(versions), 4)
	Contains(t, view.IndexPrompt(), "- a:", "- b:", "- p:secret:")
}

func TestVersion(t *testing.T) {
	version := func(header ...string) string {
		r, _ := Registry(t, Files{"kite/SKILL.md": Skill("kite", header...)})
		return r.Version()
	}
	Equal(t, []bool{version() == version("license: MIT"), version() == version("user-invocable: false"), version() == version("description: New.")},
		[]bool{true, false, false})
}

func TestLogsOnce(t *testing.T) {
	var log bytes.Buffer
	dir := Tree(t, Files{"a/SKILL.md": Skill("a"), "b/SKILL.md": ""})
	opts := skills.Options{Roots: []skills.Root{skills.Dir(dir)}, Logger: slog.New(slog.NewTextHandler(&log, nil))}
	r := Must(skills.New(t.Context(), opts))
	for _, name := range []string{"c", "d"} { // each makes a new snapshot that has the old problem
		Write(t, dir, at(nil, name))
		Must(r.Reload(t.Context()))
		Must(r.Layer(t.Context())).IndexPrompt()
	}
	Equal(t, strings.Count(log.String(), "\n"), 1)
	Contains(t, log.String(), "level=ERROR", "code=empty", "skill=b")

	log.Reset()
	Write(t, dir, Files{"e/SKILL.md": ""})
	Must(r.Reload(t.Context()))
	Contains(t, log.String(), "skill=e", "!skill=b")
}

func TestEveryCodeHasAConstant(t *testing.T) {
	codesIn := func(glob, pattern string) (all []string) {
		for _, file := range Must(filepath.Glob(glob)) {
			for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(Must(os.ReadFile(file)), -1) {
				all = append(all, string(match[1]))
			}
		}
		slices.Sort(all)
		return slices.Compact(all)
	}
	used := codesIn("internal/core/diag/*.go", `&Kind\{\s*\w+,\s*"([^"]+)"`)
	if len(used) == 0 {
		t.Fatal("no codes were found")
	}
	Equal(t, codesIn("codes.go", `\bCode\w+\s*= "([^"]+)"`), used)
}

func TestOnlyHeadersStayInMemory(t *testing.T) {
	if got := overhead(t, Generate(t, 1000, 20_000)); got > 300 {
		t.Errorf("%.0f bytes a skill beyond its name and description", got)
	}
}

func TestEndingAddedByAnEditor(t *testing.T) {
	r, _ := Registry(t, Files{"a/SKILL.md.txt": Skill("a"), "b/SKILL.md": Skill("b"), "b/SKILL.md.txt": "A copy"})
	Equal(t, len(r.Diagnostics()), 1)
	Contains(t, r.Diagnostics()[0].String(), "SKILL.md.txt", "has added .txt")
}
