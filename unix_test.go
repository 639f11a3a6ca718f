//go:build unix

package skills_test

import (
	"syscall"
	"testing"

	"github.com/skills/skills"
	. "github.com/skills/skills/internal/testkit"
)

func TestPipesDoNotBlock(t *testing.T) {
	dir := Tree(t, at(Files{"pipe/x": "", "kite/agents/x": ""}, "kite"))
	for _, name := range []string{"pipe/SKILL.md", "kite/notes.md", "kite/agents/openai.yaml", "top"} {
		OK(t, syscall.Mkfifo(dir+"/"+name, 0o600))
	}
	r := Load(t, skills.Dir(dir))
	Equal(t, codes(r.Diagnostics()), "bad-sidecar unreadable")
	_, err := r.Read("kite", "notes.md")
	Contains(t, err.Error(), "not a regular file")
}
