package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/toolargs"
)

// ToolOptions configures [Store.Tool].
type ToolOptions struct {
	// Author is the agent's name in the history. "" is "agent".
	Author string
	// AutoApply lets the agent's edits take effect without review, except those
	// with a [Proposal.Caution]: to a skill that a person wrote or edited, to its evals, to
	// allowed-tools or other fields that a harness acts on, with security findings or new
	// lint errors, or from a conversation that is [conversation.Conversation.Untrusted].
	AutoApply bool
}

// maxRemark is the most characters of a reason or a description.
const maxRemark = 8 << 10

var manageParams = toolargs.Params{
	toolargs.Choice("action", []string{string(Create), string(Patch), string(WriteFile), string(Archive)}, "What to do.").Required(),
	toolargs.Text("name", toolargs.MaxName, "The skill's name: lower-case letters, digits and hyphens.").Required(),
	toolargs.Text("reason", maxRemark, "Why, in a sentence, for the person who reviews it.").Required(),
	toolargs.Text("description", maxRemark, "For create: what the skill does, and when to use it."),
	toolargs.Text("content", maxEdit, "For create: the instructions, in Markdown. For write_file: the whole file."),
	toolargs.Text("path", toolargs.MaxPath, "For write_file and patch: the file, relative to the skill. patch defaults to SKILL.md."),
	toolargs.Text("old_string", maxEdit, "For patch: text that occurs exactly once in the file."),
	toolargs.Text("new_string", maxEdit, "For patch: what it becomes."),
	toolargs.Text("proposal", toolargs.MaxName, "The ID of your pending proposal for this skill, to add this change to it."),
}

// Tool returns skill_manage, for [conversation.Options.Tools]. With it the agent
// proposes to create a skill in this store, patch one, add a file or archive one.
// It cannot touch a skill that is installed, in another folder or out of its view.
func (s *Store) Tool(opts ToolOptions) conversation.Tool {
	m := &manager{store: s, opts: opts}
	return conversation.Tool{
		Name: "skill_manage",
		Description: "Saves what you have learnt as a skill, or corrects one. Use it for a procedure that worked and will be needed again. " +
			"A change may wait for the user's review before it takes effect.",
		InputSchema: manageParams.Schema(),
		Run:         m.run,
	}
}

// A manager runs skill_manage, for any number of conversations.
type manager struct {
	store *Store
	opts  ToolOptions
	made  sync.Map // the set of creations
}

// A creation is a skill that a conversation has made, and that its registry has yet to see.
type creation struct {
	by   weak.Pointer[conversation.Conversation]
	name string
}

func (m *manager) run(ctx context.Context, c *conversation.Conversation, raw json.RawMessage) (conversation.Result, error) {
	e, err := decodeEdit(raw)
	if err != nil {
		return conversation.Result{Text: err.Error(), IsError: true}, nil //nolint:nilerr // the model's mistake
	}
	e.Author = cmp.Or(m.opts.Author, "agent")
	name, isNew, err := m.target(ctx, c, e)
	if err != nil {
		return explainRefusal(err)
	}
	e.Name = name
	proposal, applied, err := m.store.propose(ctx, request{
		Edit:      e,
		change:    e.applyTo,
		autoApply: m.opts.AutoApply,
		untrusted: c.Untrusted(),
		unseen:    isNew && !m.knowsPlace(c, e.Name),
	})
	if err != nil {
		return explainRefusal(err)
	}
	if !applied {
		return conversation.Result{Text: fmt.Sprintf("Proposed as %s. It takes effect only if the user approves it, so tell them. "+
			`To change this skill further before then, pass "proposal": %[1]q.`, proposal.ID)}, nil
	}
	if e.Action == Create {
		m.remember(c, e.Name)
	}
	return conversation.Result{Text: "Done. The change shows once the skills are reloaded."}, nil
}

func decodeEdit(raw json.RawMessage) (Edit, error) {
	var args struct {
		Action                                    Action
		Name, Reason, Description, Path, Proposal string
		Content                                   *string
		Old                                       string  `json:"old_string"`
		New                                       *string `json:"new_string"`
	}
	if err := manageParams.Decode(raw, &args); err != nil {
		return Edit{}, err
	}
	// Taking a forgotten argument for "" would delete text.
	lacksContent := args.Action == WriteFile && args.Content == nil
	lacksNew := args.Action == Patch && args.New == nil
	if lacksContent || lacksNew {
		return Edit{}, errors.New(`write_file needs "content", and patch "new_string", even if it is "".`) //nolint:revive // a sentence for the model
	}
	e := Edit{
		Action: args.Action, Name: args.Name, Reason: args.Reason, Amends: args.Proposal,
		Description: args.Description, Path: args.Path, Old: args.Old,
	}
	if args.Content != nil {
		e.Content = *args.Content
	}
	if args.New != nil {
		e.New = *args.New
	}
	return e, nil
}

// explainRefusal returns a refused edit as a result for the model. Any other error is the host's.
func explainRefusal(err error) (conversation.Result, error) {
	isRefusal := errors.Is(err, ErrRefused) || errors.Is(err, skills.ErrTooLarge)
	if conversation.IsFault(err) || !isRefusal {
		return conversation.Result{}, err
	}
	return conversation.Result{Text: text.Inline(err.Error()), IsError: true}, nil
}

// remember notes a creation, for no longer than its conversation lives.
func (m *manager) remember(c *conversation.Conversation, name string) {
	own := creation{weak.Make(c), name}
	m.made.Store(own, true)
	runtime.AddCleanup(c, func(own creation) { m.made.Delete(own) }, own)
}

func (m *manager) hasMade(c *conversation.Conversation, name string) bool {
	_, made := m.made.Load(creation{weak.Make(c), name})
	return made
}

// target checks that the conversation may edit the skill that e names, and returns the store's name for it.
// isNew means that its registry has no such skill.
func (m *manager) target(ctx context.Context, c *conversation.Conversation, e Edit) (name string, isNew bool, err error) {
	skill, err := c.Use(ctx, m.registryName(c, e))
	switch {
	case conversation.IsFault(err):
		return "", false, err
	case errors.Is(err, skills.ErrNotFound) && m.isNew(c, e):
		return e.Name, true, nil
	case errors.Is(err, skills.ErrNotFound):
		return "", false, refuse(`%v. To add to a skill that is still a proposal, pass its latest ID as "proposal"`, strings.TrimSuffix(err.Error(), "."))
	case err != nil:
		return "", false, refuse("%v", err)
	}
	m.made.Delete(creation{weak.Make(c), e.Name})
	if e.Action == Create {
		return "", false, refuse("that name stands for the skill %s. Patch it, or choose another name", skill.ID)
	}
	name, inStore := m.store.placeOf(skill.Info)
	if !inStore {
		return "", false, refuse("the skill %s is not in the folder that you may change. Create a skill of another name", skill.ID)
	}
	return name, false, nil
}

// registryName returns the name to look e's skill up by. A model may give a path such as
// garden/water, which it has seen in a skill's location, and which no registry takes for a name.
func (m *manager) registryName(c *conversation.Conversation, e Edit) string {
	if !strings.Contains(e.Name, "/") || checkName(e.Name) != nil {
		return e.Name
	}
	if e.Action == Create {
		return path.Base(e.Name)
	}
	info, rel, found := c.Registry().Owner(filepath.Join(m.store.dir, e.Name))
	if !found || rel != "." {
		return e.Name
	}
	return info.ID
}

// isNew reports whether e makes a skill, or adds to one that is still a proposal or
// that the conversation has just made. Any other skill that its registry lacks is
// refused in the same words, whether it is absent or only kept from it.
func (m *manager) isNew(c *conversation.Conversation, e Edit) bool {
	if m.hasMade(c, e.Name) || e.Action == Create {
		return true
	}
	if e.Amends == "" {
		return false
	}
	earlier, err := m.store.proposal(e.Amends)
	return err == nil && earlier.Name == e.Name && earlier.Base == ""
}

// knowsPlace reports whether the conversation knows of a skill at, above or below the folder called name.
func (m *manager) knowsPlace(c *conversation.Conversation, name string) bool {
	for _, place := range append(above(name), name) {
		if m.hasMade(c, place) {
			return true
		}
	}
	dir := resolve(filepath.Join(m.store.dir, name))
	return slices.ContainsFunc(c.Registry().List(), func(info skills.Info) bool {
		return isWithin(dir, info.Dir) || isWithin(info.Dir, dir)
	})
}
