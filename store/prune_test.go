package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	. "github.com/skills/skills/internal/testkit"
	"github.com/skills/skills/store"
)

func TestPrune(t *testing.T) {
	ctx := t.Context()
	source := t.TempDir()
	s := Must(store.Open(t.TempDir(), store.Options{}))
	install := func(body string) {
		Write(t, source, Files{"kite/SKILL.md": Skill("kite") + body})
		Must(s.Install(ctx, source, store.InstallOptions{}))
	}
	prunedInLog := func() (numbers []int) {
		for _, v := range Must(s.Log(ctx, "kite")) {
			if v.Pruned {
				numbers = append(numbers, v.Number)
			}
		}
		return numbers
	}
	install("One.")
	install("Two.")
	install("Three.")
	proposal := Must(s.Propose(ctx, store.Edit{Action: store.Create, Name: "tea", Author: "agent", Reason: "It brewed.", Description: "Brews.", Content: "Pour."}))

	Equal(t, Must(s.Prune(ctx, store.PruneOptions{DryRun: true})).Versions, 2)
	Equal(t, Must(s.Prune(ctx, store.PruneOptions{DryRun: true})).Skills, map[string][]int{"kite": {1, 2}})
	Equal(t, prunedInLog(), nil)
	Equal(t, Must(s.Prune(ctx, store.PruneOptions{Keep: 1})).Versions, 1)
	Equal(t, prunedInLog(), []int{1})
	Equal(t, Must(s.Prune(ctx, store.PruneOptions{})).Versions, 1)
	Equal(t, prunedInLog(), []int{1, 2})
	if _, err := s.Rollback(ctx, "kite", 1); !errors.Is(err, store.ErrPruned) {
		t.Errorf("got %v, want ErrPruned", err)
	}

	// The proposal and the live version have kept their files.
	Must(s.Approve(ctx, proposal.ID, false))
	OK(t, os.RemoveAll(filepath.Join(s.Dir(), "kite")))
	Must(s.Rollback(ctx, "kite", 3))

	// The same files, installed again, bring a version back.
	install("One.")
	Equal(t, prunedInLog(), []int{2})

	Write(t, s.Dir(), Files{".audit/tea.jsonl": "{"})
	if _, err := s.Prune(ctx, store.PruneOptions{}); err == nil {
		t.Error("it pruned without knowing what is live")
	}
	Equal(t, prunedInLog(), []int{2})
}
