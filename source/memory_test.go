package source_test

import (
	"io/fs"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/source"
)

func roundTrip(t *testing.T, name, text string) {
	t.Helper()
	var m source.Memory
	OK(t, m.Put(source.Skill{Name: name, Description: text, Body: text, Files: map[string]source.File{"a.md": {Data: []byte("A")}}}))
	r := Load(t, skills.From(&m))
	Equal(t, r.Diagnostics(), nil)
	skill, err := r.Open(name)
	OK(t, err)
	Equal(t, r.List(), []skills.Info{skill.Info})
	Equal(t, skill.Name, name)
	Equal(t, skill.Description, text)
	Equal(t, skill.Body, text)
	Equal(t, skill.ModelOnly, false)
	file, err := r.Read(name, "a.md")
	OK(t, err)
	Equal(t, string(file.Data), "A")
	Equal(t, m.Delete(name), true)
}

func TestTextRoundTrips(t *testing.T) {
	words := []string{
		"007", "null", "~", "true", "a: b", "a #b", `"`, "'", `\`, "---", "...", ".", "..", "../x", "a/b", "%2F", ".env", "node_modules",
		"SKILL.md", "[x]", "{x}", "*x", "&x", "!x", "|", ">", "- x", "茶", "🍵", "\ufffd", "x description: y",
		"disable-model-invocation: true", "user-invocable",
	}
	for _, word := range words {
		t.Run(word, func(t *testing.T) { roundTrip(t, word, word) })
	}
	pieces := append([]string{"\n", "\n---\n", "\r", "\t", "  ", "\x00", "\x1b", "\x7f", "\u0085", "\u009f", "\u00a0", "\u2028", "\ufeff", "\uffff"}, words...)
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		text := "a"
		for range 6 {
			text += pieces[random.IntN(len(pieces))]
		}
		roundTrip(t, words[random.IntN(len(words))]+words[random.IntN(len(words))], text+"z")
	}
}

func TestOptionalFields(t *testing.T) {
	var m source.Memory
	script := []byte("echo")
	OK(t, m.Put(source.Skill{
		Name: "ship", Description: "Ships.", WhenToUse: "When: ready", ArgumentHint: "[env]", Arguments: []string{"env"},
		Paths: []string{"*.{go,mod}"}, ManualOnly: true, ModelOnly: true,
		AllowedTools: []string{"Bash(git add *, x)", "Read"}, DisallowedTools: []string{"Write"},
		Model: "m", Effort: "high", Context: "fork", Agent: "a", License: "MIT", Compatibility: "any",
		Metadata: map[string]string{"a: b": "1.10"},
		Files:    map[string]source.File{"scripts/run": {Data: script, Executable: true}},
	}))
	script[0] = 'X' // Put took a copy
	s := Must(Load(t, skills.From(&m)).OpenAsUser("ship"))
	Equal(t, s.Diagnostics(), nil)
	Equal(t, s.Info, skills.Info{
		Name: "ship", ID: "ship", Description: "Ships.", Location: "ship/SKILL.md", Scope: skills.ScopeCustom, Root: "source",
		WhenToUse: "When: ready", ArgumentHint: "[env]", Paths: []string{"*.{go,mod}"}, ManualOnly: true, ModelOnly: true,
	})
	Equal(t, s.Arguments, []string{"env"})
	Equal(t, s.AllowedTools, []skills.ToolRule{{Tool: "Bash", Pattern: "git add *, x"}, {Tool: "Read"}})
	Equal(t, s.DisallowedTools, []skills.ToolRule{{Tool: "Write"}})
	Equal(t, []string{s.Model, s.Effort, s.Context, s.Agent, s.License, s.Compatibility}, []string{"m", "high", "fork", "a", "MIT", "any"})
	Equal(t, s.Metadata, map[string]string{"a: b": "1.10"})
	Equal(t, string(Must(fs.ReadFile(s.FS(), "scripts/run"))), "echo")
	Equal(t, Must(fs.Stat(s.FS(), "scripts/run")).Mode()&0o100, 0o100)
}

func TestPutRefuses(t *testing.T) {
	with := func(paths ...string) source.Skill {
		files := map[string]source.File{}
		for _, p := range paths {
			files[p] = source.File{}
		}
		return source.Skill{Name: "a", Description: "A.", Files: files}
	}
	for want, skill := range map[string]source.Skill{
		"name is empty":        {Description: "A."},
		"over 256 bytes":       {Name: strings.Repeat("a", 257), Description: "A."},
		"white space":          {Name: "a\nb", Description: "A."},
		"invisible":            {Name: "a\u200bb", Description: "A."},
		"description is empty": {Name: "a", Description: " \u200b"},
		"UTF-8":                {Name: "a", Description: "A\xff"},
		"over 64 KiB":          {Name: "a", Description: strings.Repeat("a", 64<<10)},
		"not a relative path":  with("../x"),
		"is a file too":        with("a", "a/b/c"),
		"made from its fields": with("skill.md"),
	} {
		t.Run(want, func(t *testing.T) {
			err := new(source.Memory).Put(skill)
			if err == nil {
				t.Fatal("it is accepted")
			}
			Contains(t, err.Error(), want)
		})
	}
}
