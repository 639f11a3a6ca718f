package main

import (
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/testkit"
)

func TestLoggedDiagnosticsLoseNothing(t *testing.T) {
	dir := testkit.Tree(t, testkit.Files{
		"blank/SKILL.md": "",
		"colon/SKILL.md": "---\nname: colon\ndescription: a: b\n---\n",
	})
	var logged []skills.Diagnostic
	handler := sentences{out: io.Discard, onDiagnostic: func(d skills.Diagnostic) { logged = append(logged, d) }}
	r := testkit.Must(skills.New(t.Context(), skills.Options{Roots: []skills.Root{skills.Dir(dir)}, Logger: slog.New(handler)}))
	testkit.Equal(t, len(logged), 2)
	testkit.Equal(t, logged, r.Diagnostics())
}

func TestExportSaysNothingOfTheIndexBudget(t *testing.T) {
	files := testkit.Files{"s/bare/SKILL.md": "No header."}
	for i := range 120 {
		name := fmt.Sprint("tea-", i)
		files["s/"+name+"/SKILL.md"] = "---\nname: " + name + "\ndescription: " + strings.Repeat("Brews tea. ", 90) + "\n---\n"
	}
	t.Chdir(testkit.Tree(t, files))
	output, _ := runHere(t.Context(), "prompt --root s")
	testkit.Contains(t, output, "over budget")
	output, _ = runHere(t.Context(), "export --root s site")
	testkit.Contains(t, output, "[no-header]", "![index-over-budget]")
}
