package conversation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/walk"
)

// read answers skill_view for a path.
func (c *Conversation) read(ctx context.Context, name, ref string) (Result, error) {
	r := c.begin()
	res, failure := r.resource(ctx, name, ref)
	if IsFault(failure) {
		return Result{}, failure
	}
	var result Result
	if failure == nil {
		result = Result{Text: promptOf(res), Resource: res}
		if c.isObserved() { // the event costs a hash of the file
			r.events = append(r.events, readEvent(res, result))
		}
	}
	// An approval stands even if the path was wrong.
	if err := r.commit(ctx, nil); err != nil {
		return Result{}, err
	}
	if failure != nil {
		return explain(failure)
	}
	return result, nil
}

// promptOf returns the text for a file. For a binary one, that holds whether or not the harness attaches it.
func promptOf(res *skills.Resource) string {
	if !res.Binary {
		return res.Prompt()
	}
	caption := *res
	caption.Binary = false
	caption.Data = fmt.Appendf(nil, "This is a binary file of %d bytes (%s). Unless it is attached, use another tool to open it.",
		len(res.Data), res.MediaType)
	return caption.Prompt()
}

// resource reads a file, and takes both the skill that was named and the one that holds it through the gate.
func (r *request) resource(ctx context.Context, name, ref string) (*skills.Resource, error) {
	s, err := r.admit(ctx, name)
	if err != nil {
		return nil, err
	}
	res, err := r.registry.ReadContext(ctx, s.ID, ref)
	if IsFault(err) {
		return nil, err
	}
	if fragment, ok := bodyFragment(ref); ok && errors.Is(err, skills.ErrManualOnly) {
		return s.Section(fragment) // the user has loaded it, or it would not have passed
	}
	if owner := otherOwner(res, err); owner != "" {
		if _, refusal := r.admit(ctx, owner); refusal != nil {
			return nil, refusal
		}
	}
	return res, err
}

// bodyFragment returns what follows the # in a reference to a part of the skill's own body.
func bodyFragment(ref string) (string, bool) {
	file, fragment, ok := strings.Cut(ref, "#")
	return fragment, ok && (file == "" || file == walk.FileName)
}

// otherOwner returns the ID of the other skill that a read's result or error tells of, or "".
func otherOwner(res *skills.Resource, err error) string {
	var failed *skills.Error
	if errors.As(err, &failed) {
		return failed.Owner
	}
	if res != nil && res.Owner != res.Skill {
		return res.Owner
	}
	return ""
}
