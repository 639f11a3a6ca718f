package conversation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

// maxPrerequisites bounds what one invocation can pull in.
const maxPrerequisites = 32

// loaded returns the record of a skill, if it is loaded.
func (c *Conversation) loaded(id string) (Loaded, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := c.find(id); i >= 0 {
		return c.state.Loaded[i], true
	}
	return Loaded{}, false
}

func (c *Conversation) find(id string) int {
	return slices.IndexFunc(c.state.Loaded, func(l Loaded) bool { return l.ID == id })
}

// open reads a skill for the model, which may have a manual-only one again once
// the user has loaded it. If it is only to read from, the user's fork counts too.
func (c *Conversation) open(name string, toRead bool) (*skills.Skill, error) {
	s, err := c.registry.Open(name)
	if errors.Is(err, skills.ErrManualOnly) {
		if s, e := c.registry.OpenAsUser(name); e == nil {
			l, _ := c.loaded(s.ID)
			c.mu.Lock()
			defer c.mu.Unlock()
			if l.ByUser && l.Digest == s.Digest || toRead && c.forked[s.ID] == s.Digest {
				return s, nil
			}
		}
	}
	return s, err
}

func (c *Conversation) approve(ctx context.Context, l Load) error {
	if c.opts.Approve != nil {
		if err := c.opts.Approve(ctx, l); err != nil {
			c.emit(EventRefuse, l)
			return fmt.Errorf("the skill %s was refused: %w. Carry on without it", text.Inline(l.Skill.ID), err)
		}
	}
	return nil
}

// An invocation is a skill with the prerequisites that must come before it.
type invocation struct {
	*Conversation
	fork  bool
	loads []Load
	notes []string
	seen  map[string]bool
}

// invoke loads a skill after its prerequisites. force repeats one that is already loaded.
func (c *Conversation) invoke(ctx context.Context, l Load, force bool) Result {
	in := invocation{Conversation: c, fork: c.opts.Forks && l.Skill.Context == "fork"}
	if old, ok := c.loaded(l.Skill.ID); ok && !force && !l.ByUser && !in.fork && old.matches(l) {
		return repeated(l)
	}
	if err := c.approve(ctx, l); err != nil {
		return failure(err)
	}
	in.gather(ctx, l.Skill, []string{l.Skill.ID})
	in.loads = append(in.loads, l)
	var r Result
	if in.fork {
		r = in.delegate()
	} else if r = in.commit(force); r.IsError {
		return r
	}
	for _, note := range in.notes {
		r.add(notice(note))
	}
	return r
}

// matches reports whether loading l would add nothing to old.
func (old Loaded) matches(l Load) bool {
	return old.Digest == l.Skill.Digest && (l.Args == "" && !l.ByUser || old.Args == checksum(l.Args))
}

func repeated(l Load) Result {
	return notice(fmt.Sprintf(`The skill %s is already loaded above and has not changed: follow it. If you cannot see it, call %s with "force": true.`,
		text.Inline(l.Skill.ID), ViewTool))
}

// gather adds the prerequisites of s that are not loaded, deepest first. path is the skills that led to it.
func (in *invocation) gather(ctx context.Context, s *skills.Skill, path []string) {
	if len(s.Requires.Other) > 0 {
		in.notes = append(in.notes, fmt.Sprintf("The skill %s also says that it needs %s. No skill here has such a name, so that was not checked.",
			text.Inline(s.ID), text.Clip(text.Some(s.Requires.Other, 10), 500)))
	}
	for _, id := range s.Requires.Skills {
		if i := slices.Index(path, id); i >= 0 {
			in.notes = append(in.notes, "These skills require each other in a cycle, so each is loaded once: "+text.Some(path[i:], len(path))+".")
			continue
		}
		if in.seen[id] {
			continue
		}
		if len(in.seen) == maxPrerequisites {
			in.notes = append(in.notes, fmt.Sprintf("Only %d prerequisites are loaded at once; %s is among those left out.", maxPrerequisites, text.Inline(id)))
			return
		}
		if in.seen == nil {
			in.seen = map[string]bool{}
		}
		in.seen[id] = true
		// The user's naming one skill waives nothing for those that it names.
		pre, err := in.open(id, false)
		if err == nil {
			if old, ok := in.loaded(pre.ID); ok && !in.fork && old.Digest == pre.Digest {
				continue
			}
			err = in.approve(ctx, Load{Skill: pre})
		}
		if err != nil {
			in.notes = append(in.notes, fmt.Sprintf("A prerequisite of %s is missing: %s.", text.Inline(s.ID), text.Inline(err.Error())))
			continue
		}
		in.gather(ctx, pre, append(path, id))
		in.loads = append(in.loads, Load{Skill: pre})
	}
}

func (c *Conversation) render(l Load) string {
	if l.Args == "" && !l.ByUser && len(c.opts.Vars) == 0 {
		return l.Skill.Prompt()
	}
	return l.Skill.Render(skills.RenderOptions{Args: l.Args, Vars: c.opts.Vars})
}

// delegate hands the skills to the harness, for a subagent.
func (in *invocation) delegate() Result {
	var prompt Result
	for _, l := range in.loads {
		prompt.add(Result{Text: in.render(l)})
		in.emit(EventFork, l)
	}
	l := in.loads[len(in.loads)-1]
	if l.ByUser { // the subagent must be able to read its files
		in.mu.Lock()
		in.forked[l.Skill.ID] = l.Skill.Digest
		in.mu.Unlock()
	}
	l.Fork = &Fork{Prompt: prompt.Text, Model: l.Skill.Model, Agent: l.Skill.Agent}
	if l.Fork.Model == "inherit" {
		l.Fork.Model = ""
	}
	r := notice("The skill " + text.Inline(l.Skill.ID) + " runs in a subagent. Its answer follows.")
	r.Loads = []Load{l}
	return r
}

// commit records the loads, all or none, and returns their text. It checks again
// what is loaded, since a parallel call may have come first.
func (in *invocation) commit(force bool) (r Result) {
	texts := make([]string, len(in.loads))
	records := make([]Loaded, len(in.loads))
	for i, l := range in.loads {
		texts[i] = in.render(l)
		records[i] = Loaded{ID: l.Skill.ID, Digest: l.Skill.Digest, Tokens: skills.EstimateTokens(texts[i]), ByUser: l.ByUser, Args: checksum(l.Args)}
	}
	var fresh []Load
	in.mu.Lock()
	before := slices.Clone(in.state.Loaded)
	for i, l := range in.loads {
		asked := i == len(in.loads)-1
		part := Result{Text: texts[i], Loads: []Load{l}}
		at := in.find(l.Skill.ID)
		if at >= 0 && in.state.Loaded[at].matches(l) && !(force && asked) {
			if !asked {
				continue
			}
			records[i], part = in.state.Loaded[at], repeated(l)
			if l.ByUser {
				part.Loads = []Load{l} // the user's command grants its tools again
			}
		} else {
			fresh = append(fresh, l)
		}
		if at >= 0 {
			records[i].ByUser = l.ByUser || in.state.Loaded[at].ByUser
			in.state.Loaded = slices.Delete(in.state.Loaded, at, at+1)
		}
		in.state.Loaded = append(in.state.Loaded, records[i])
		r.add(part)
	}
	if err := in.withinCap(before); err != nil && len(fresh) > 0 {
		in.state.Loaded, r, fresh = before, failure(err), nil
	}
	in.mu.Unlock()
	for _, l := range fresh {
		in.emit(EventLoad, l)
	}
	return r
}

func (in *invocation) withinCap(before []Loaded) error {
	sum := 0
	for _, l := range in.state.Loaded {
		sum += l.Tokens
	}
	if in.opts.MaxTokens <= 0 || sum <= in.opts.MaxTokens {
		return nil
	}
	var ids []string
	for _, l := range before {
		ids = append(ids, l.ID)
	}
	return fmt.Errorf(`the skill %s was not loaded: skills would take %d tokens, and the cap is %d. Loaded now: %s. `+
		`Read only a section that you need: call %s with the path "#*" to see them`,
		text.Inline(in.loads[len(in.loads)-1].Skill.ID), sum, in.opts.MaxTokens, cmp.Or(text.Some(ids, 20), "none"), ViewTool)
}
