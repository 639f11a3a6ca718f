package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/store"
)

// maxUngrouped is how many lines of one kind are printed in full.
const maxUngrouped = 5

// saySkipped prints what an install leaves behind. A kind that has many lines is summed up.
func saySkipped(cmd *cobra.Command, lines []string, gaps map[string]store.Gap) {
	byKind := map[string][]store.Gap{}
	for _, line := range lines {
		if gap, hasKind := gaps[line]; hasKind {
			byKind[gap.Kind] = append(byKind[gap.Kind], gap)
		}
	}
	maps.DeleteFunc(byKind, func(_ string, same []store.Gap) bool { return len(same) <= maxUngrouped })
	for _, line := range lines {
		if byKind[gaps[line].Kind] == nil {
			say(cmd, "skipped %s", line)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		say(cmd, "skipped %d %s (--json has each):", len(byKind[kind]), kind)
		for _, line := range summarize(byKind[kind]) {
			say(cmd, "  %s", text.Line(line))
		}
	}
}

// summarize returns a line for each skill. Skills that lack the same things share one.
func summarize(gaps []store.Gap) (lines []string) {
	subjects := map[string][]string{}
	for _, gap := range gaps {
		subjects[gap.Group] = append(subjects[gap.Group], gap.Subject)
	}
	sharing := map[string][]string{}
	for _, group := range slices.Sorted(maps.Keys(subjects)) {
		lacked := text.Some(subjects[group], 3)
		sharing[lacked] = append(sharing[lacked], group)
	}
	for lacked, groups := range sharing {
		lines = append(lines, strings.TrimPrefix(strings.Join(groups, ", ")+": "+lacked, ": "))
	}
	slices.Sort(lines)
	return lines
}
