package local_test

import (
	"testing"

	"github.com/skills/skills/internal/support/local"
	. "github.com/skills/skills/internal/testkit"
)

func TestTreeLeavesCommandsOut(t *testing.T) {
	tree := Must(local.Load(t.Context(), Tree(t, Files{
		".claude-plugin/plugin.json": `{"name": "kit", "skills": "./gone"}`,
		"skills/a/SKILL.md":          Skill("a"),
		"commands/b.md":              "B.",
		"commands/empty.md":          "",
	})))
	Equal(t, Names(tree.Skills), []string{"kit:a"})
	Equal(t, Names(tree.Registry.List()), []string{"kit:a"})
	Equal(t, len(tree.Problems), 1)
	Contains(t, tree.Problems[0].Message, "./gone")
}
