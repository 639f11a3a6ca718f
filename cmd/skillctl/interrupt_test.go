package main

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/skills/skills/internal/testkit"
)

// A fuse is a context that ends once it has been asked for its error a number of times.
type fuse struct {
	context.Context
	cancel func()
	left   atomic.Int64
}

func newFuse(t *testing.T, length int) *fuse {
	f := &fuse{}
	f.Context, f.cancel = context.WithCancel(t.Context())
	f.left.Store(int64(length))
	return f
}

func (f *fuse) Err() error {
	if f.left.Add(-1) < 0 {
		f.cancel()
	}
	return f.Context.Err()
}

func (f *fuse) hasBlown() bool { return f.left.Load() < 0 }

// runHere runs a command line in this process, and returns all that it printed.
func runHere(ctx context.Context, args string) (output string, code int) {
	var printed strings.Builder
	cmd := newCommand()
	cmd.SetArgs(strings.Fields(args))
	cmd.SetOut(&printed)
	cmd.SetErr(&printed)
	code = execute(ctx, cmd)
	return printed.String(), code
}

// TestAnInterruptIsNoSkillsFault interrupts each command at ever later points, until one comes too late.
func TestAnInterruptIsNoSkillsFault(t *testing.T) {
	commands := []string{
		"lint s",
		"validate s",
		"list --root s",
		"doctor --root s",
		"stats --root s",
		"search --root s tea",
		"log --to s",
		"status --to s",
		"install ./new --to s",
		"update --to s --yes",
		"remove --to s tea kite",
		"export --root s site",
	}
	for _, args := range commands {
		t.Run(args, func(t *testing.T) {
			for length := 0; !t.Failed(); length += 1 + length/4 {
				enterInstalledProject(t)
				ctx := newFuse(t, length)
				output, code := runHere(ctx, args)
				Contains(t, output, "!canceled", "!failed", "!not-loaded", "!not verified", "!cannot be", "!skills: interrupted")
				if code != 0 {
					Contains(t, output, "skillctl: ", "interrupted")
				}
				if !ctx.hasBlown() {
					Equal(t, code, 0)
					return
				}
			}
		})
	}
}

// enterInstalledProject makes a working folder in which s has two installed skills, one of them out of date.
func enterInstalledProject(t *testing.T) {
	dir := Tree(t, Files{
		"old/tea/SKILL.md":  Skill("tea"),
		"old/kite/SKILL.md": Skill("kite"),
		"new/boat/SKILL.md": Skill("boat"),
		"new/sail/SKILL.md": Skill("sail"),
	})
	t.Chdir(dir)
	if output, code := runHere(t.Context(), "install ./old --to s"); code != 0 {
		t.Fatal(output)
	}
	Write(t, dir, Files{"old/tea/SKILL.md": Skill("tea") + "Pour.\n"})
}
