package conversation

import (
	"context"
	"os"

	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
)

// RecordLoad is for a harness whose model reads files with a tool of its own. Call
// it with the path before the model gets the file. If that is the SKILL.md of one of
// the conversation's skills, it counts as the model's load, under the same rules as
// skill_view, but never as a fork. For any other path the result is empty.
//
// With IsError, give the model the result's text in place of the file. Otherwise
// add the text, which has the skill's prerequisites and not its body.
func (c *Conversation) RecordLoad(ctx context.Context, path string) (Result, error) {
	r := c.begin()
	r.readByHarness = true
	id, ok := r.skillAt(path)
	if !ok {
		return Result{}, nil
	}
	in, err := r.prepareRecord(ctx, id)
	if err != nil {
		return Result{}, r.fail(ctx, err)
	}
	var result Result
	if err := r.commit(ctx, func() { result = r.apply(in) }); err != nil {
		return Result{}, r.fail(ctx, err)
	}
	return result, nil
}

// skillAt returns the ID of the skill whose SKILL.md is at path.
func (r *request) skillAt(path string) (id string, ok bool) {
	if info, file, ok := r.registry.Owner(path); ok {
		return info.ID, walk.IsSkillFile(file)
	}
	// Owner disowns the files of a manual-only skill, and those are the ones to refuse.
	asked, err := os.Stat(path)
	if err != nil {
		return "", false
	}
	for _, info := range r.registry.List() {
		if !info.ManualOnly || info.Dir == "" {
			continue
		}
		if file, err := os.Stat(info.Location); err == nil && os.SameFile(asked, file) {
			return info.ID, true
		}
	}
	return "", false
}

// prepareRecord prepares a load whose text the harness hands over. Its error is always a fault.
func (r *request) prepareRecord(ctx context.Context, id string) (invocation, error) {
	s, err := r.open(ctx, id)
	if err != nil {
		return refused(err)
	}
	const force = true // the model gets the file whether or not it had it
	in, err := r.prepare(ctx, Load{Skill: s}, force)
	if err != nil || len(in.parts) == 0 {
		return in, err
	}
	in.parts[len(in.parts)-1].text = notice("Reading this file has loaded the skill " + text.Inline(s.ID) + ".").Text
	return in, nil
}
