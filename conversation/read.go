package conversation

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/walk"
)

// One gate stands before all that the model can learn from a skill's files: their
// content, and also the errors, listings and outlines that tell of them. It is
// the view, the manual-only flag and Options.Approve, for the skill that holds the
// file, whichever skill the path started from.

// Use returns a skill for a tool in [Options.Tools] to work with, under the same
// rules as a read: the view, the manual-only flag and [Options.Approve]. Where its
// [skills.Skill.FS] links to another skill's files, that skill is held to them
// too. The text of the error is for the model.
func (c *Conversation) Use(ctx context.Context, name string) (*skills.Skill, error) {
	s, err := c.pass(ctx, name)
	if err != nil || c.opts.Approve == nil {
		return s, err
	}
	// The filter is asked about a skill only when a link or a prerequisite leads to it.
	admitted := c.registry.Filter(func(info skills.Info) bool {
		return info.ID == s.ID || c.admit(ctx, info.ID) == nil
	})
	guarded, err := admitted.OpenAsUser(s.ID)
	if err != nil {
		return nil, err
	}
	if guarded.Digest != s.Digest {
		return nil, errors.New("the skill is being edited. Try again")
	}
	return guarded, nil
}

// pass opens a skill and takes it through the gate. Approve is asked once for each content.
func (c *Conversation) pass(ctx context.Context, name string) (*skills.Skill, error) {
	s, err := c.open(name, true)
	if err != nil {
		return nil, c.advise(err)
	}
	if c.isApproved(s) {
		return s, nil
	}
	if err := c.approve(ctx, Load{Skill: s}); err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.approved[s.ID] = s.Digest
	return s, nil
}

func (c *Conversation) isApproved(s *skills.Skill) bool {
	if l, _ := c.loaded(s.ID); l.Digest == s.Digest {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.approved[s.ID] == s.Digest || c.forked[s.ID] == s.Digest
}

// admit is pass for a caller that does not need the skill itself.
func (c *Conversation) admit(ctx context.Context, name string) error {
	_, err := c.pass(ctx, name)
	return err
}

// read answers skill_view for a path.
func (c *Conversation) read(ctx context.Context, name, ref string) Result {
	s, err := c.pass(ctx, name)
	if err != nil {
		return failure(err)
	}
	res, err := c.registry.Read(s.ID, ref)
	if fragment, ok := bodyFragment(ref); ok && errors.Is(err, skills.ErrManualOnly) {
		res, err = s.Section(fragment) // the user has loaded it, or it would not have passed
	}
	if owner := otherOwner(res, err); owner != "" {
		if refusal := c.admit(ctx, owner); refusal != nil {
			return failure(refusal)
		}
	}
	if err != nil {
		return failure(err)
	}
	if c.opts.OnEvent != nil {
		path := strings.TrimSuffix(res.Path+"#"+res.Fragment, "#")
		digest := fmt.Sprintf("sha256:%x", sha256.Sum256(res.Data))
		c.opts.OnEvent(Event{Kind: EventRead, Skill: res.Skill, Path: path, Digest: digest})
	}
	return Result{Text: res.Prompt()}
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
