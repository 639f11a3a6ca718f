package conversation

import (
	"context"
	"os"

	"github.com/skills/skills"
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
//
// Owner disowns the files of a manual-only skill, and those are the ones to refuse.
// But it first asks the view's filter about the skill that holds the path.
func (r *request) skillAt(path string) (id string, ok bool) {
	var asked []skills.Info
	watched := r.registry.Filter(func(info skills.Info) bool {
		asked = append(asked, info)
		return true
	})
	if info, file, ok := watched.Owner(path); ok {
		return info.ID, walk.IsSkillFile(file)
	}
	if len(asked) == 0 {
		return "", false
	}
	holder := asked[0]
	return holder.ID, isSameFile(path, holder.Location)
}

func isSameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// prepareRecord prepares a load whose text the harness hands over. Its error is always a fault.
func (r *request) prepareRecord(ctx context.Context, id string) (invocation, error) {
	s, err := r.open(ctx, id)
	if err != nil {
		return refused(err)
	}
	const force = true // the model gets the file whether or not it had it
	return r.prepare(ctx, Load{Skill: s}, force)
}

// withRecorded completes an invocation that has only the prerequisites of l. The model
// gets l's file as it is, so no directive of it runs. Its error is always a fault.
func (r *request) withRecorded(ctx context.Context, in invocation, l Load) (invocation, error) {
	in, err := r.expandDirectives(ctx, in)
	if err != nil || in.answer.IsError {
		return in, err
	}
	p := r.render(l)
	p.text = notice("Reading this file has loaded the skill " + text.Inline(l.Skill.ID) + ".").Text
	in.parts = append(in.parts, p)
	return in, nil
}
