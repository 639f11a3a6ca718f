package main

import (
	"io"
	"log/slog"
	"testing"

	"github.com/skills/skills/internal/testkit"

	"github.com/skills/skills"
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
