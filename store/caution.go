package store

import (
	"context"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/volume"
	skillsource "github.com/skills/skills/source"
)

// caution checks that a proposal's files load, and says why a person must look at them, if one must.
func (s *Store) caution(ctx context.Context, r proposalRecord, now state, files content, neighbours *skills.Registry) (string, error) {
	var reasons []string
	if now.onlySeemsEmpty {
		reasons = append(reasons, "a skill that its author cannot see is in its place")
	}
	if r.Untrusted != "" {
		reasons = append(reasons, "its author had been shown text that nobody reviewed: "+r.Untrusted)
	}
	if len(r.Evidence) > 0 {
		reasons = append(reasons, "it rests on records that nobody reviewed")
	}
	if now.files != nil && !now.byAgent() {
		reasons = append(reasons, "a person wrote or edited the skill")
	}
	if slices.ContainsFunc(s.earlierRejections(now, files), func(e EarlierRejection) bool { return e.SameContent }) {
		reasons = append(reasons, "a person has rejected the very same content")
	}
	if files == nil {
		return strings.Join(reasons, "; "), nil
	}

	before := &skills.Skill{Info: skills.Info{Name: path.Base(now.name)}}
	if skill, err := now.files.parse(now.name); err == nil { // otherwise it is new, or being repaired
		before = skill
	}
	found, err := s.inspect(ctx, now, files, neighbours)
	if err != nil {
		return "", err
	}
	if err := checkHeader(before, found.skill); err != nil {
		return "", err
	}
	reasons = append(reasons, newPowers(before, found.skill, now.files, files)...)
	if changesEvals(now.files, files) {
		reasons = append(reasons, "it changes the skill's evals")
	}
	if now.files == nil && found.has("duplicate-name") {
		reasons = append(reasons, "another skill has its name")
	}
	for _, objection := range []error{found.risk(), found.lintError()} {
		if objection != nil {
			reasons = append(reasons, objection.Error())
		}
	}
	return strings.Join(reasons, "; "), nil
}

// checkHeader refuses a change that renames a skill or damages its header.
func checkHeader(before, after *skills.Skill) error {
	if after.Name != before.Name {
		return refuse("the name in the header must be %s", before.Name)
	}
	wasSound := len(before.Diagnostics()) == 0
	if damage := after.Diagnostics(); wasSound && len(damage) > 0 {
		return refuse("it would damage the header: %s", damage[0].Message)
	}
	return nil
}

// newPowers says how a change may let a skill do more than instruct.
func newPowers(before, after *skills.Skill, old, next content) []string {
	var reasons []string
	isNewRule := func(r skills.ToolRule) bool { return !slices.Contains(before.AllowedTools, r) }
	isOtherFile := func(name string) bool { return name != skillFile(next) }
	switch {
	case slices.ContainsFunc(after.AllowedTools, isNewRule):
		reasons = append(reasons, "it widens allowed-tools")
	case len(after.AllowedTools) > 0 && slices.ContainsFunc(changedPaths(old, next), isOtherFile):
		reasons = append(reasons, "it changes a file that allowed-tools may let run")
	}

	// Codex's file counts in every spelling that some system would open.
	isSidecar := func(name string) bool { return volume.Same(name, skillsource.SidecarFile) }
	sameFields := reflect.DeepEqual(activeFields(before), activeFields(after))
	if !sameFields || slices.ContainsFunc(changedPaths(old, next), isSidecar) {
		reasons = append(reasons, "it changes fields that a harness acts on")
	}
	return reasons
}

// harmless are the fields that grant a skill nothing.
var harmless = []string{"name", "description", "when_to_use", "argument-hint", "arguments", "license", "compatibility", "version", "tags"}

// activeFields returns those of a header that a harness may act on, but for allowed-tools.
func activeFields(skill *skills.Skill) map[string]any {
	fields := map[string]any{}
	for key, value := range skill.Header {
		if key != "allowed-tools" && !slices.Contains(harmless, key) {
			fields[key] = value
		}
	}
	return fields
}
