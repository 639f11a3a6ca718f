package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	// with a [Proposal.Caution]: to a skill that a person wrote or edited, to
	// allowed-tools or other fields that a harness acts on, or with security findings.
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
	var made sync.Map
	return conversation.Tool{
		Name: "skill_manage",
		Description: "Saves what you have learnt as a skill, or corrects one. Use it for a procedure that worked and will be needed again. " +
			"A change may wait for the user's review before it takes effect.",
		InputSchema: manageParams.Schema(),
		Run: func(ctx context.Context, c *conversation.Conversation, raw json.RawMessage) (conversation.Result, error) {
			var args struct {
				Action                                    Action
				Name, Reason, Description, Path, Proposal string
				Content                                   *string
				Old                                       string  `json:"old_string"`
				New                                       *string `json:"new_string"`
			}
			if err := manageParams.Decode(raw, &args); err != nil {
				return conversation.Result{Text: err.Error(), IsError: true}, nil //nolint:nilerr // the model's mistake
			}
			// Taking a forgotten argument for "" would delete text.
			if args.Action == WriteFile && args.Content == nil || args.Action == Patch && args.New == nil {
				return conversation.Result{Text: `write_file needs "content", and patch "new_string", even if it is "".`, IsError: true}, nil
			}
			e := Edit{
				Action: args.Action, Name: args.Name, Reason: args.Reason, Author: cmp.Or(opts.Author, "agent"), Amends: args.Proposal,
				Description: args.Description, Content: *cmp.Or(args.Content, new(string)), Path: args.Path, Old: args.Old, New: *cmp.Or(args.New, new(string)),
			}
			var p Proposal
			var applied bool
			err := s.target(ctx, c, &e, &made)
			if err == nil {
				p, applied, err = s.propose(ctx, e, opts.AutoApply)
			}
			switch {
			case errors.Is(err, ErrRefused), errors.Is(err, skills.ErrTooLarge):
				return conversation.Result{Text: text.Inline(err.Error()), IsError: true}, nil
			case err != nil:
				return conversation.Result{}, err
			case applied:
				if e.Action == Create {
					made.Store(creation{weak.Make(c), e.Name}, true)
				}
				return conversation.Result{Text: "Done. The change shows once the skills are reloaded."}, nil
			}
			return conversation.Result{Text: fmt.Sprintf("Proposed as %s. It takes effect only if the user approves it, so tell them. "+
				`To change this skill further before then, pass "proposal": %[1]q.`, p.ID)}, nil
		},
	}
}

// A creation is a skill that a conversation has made, and that its registry has yet to see.
type creation struct {
	by   weak.Pointer[conversation.Conversation]
	name string
}

// target checks that the conversation may edit the skill that e names, and names it by its folder.
func (s *Store) target(ctx context.Context, c *conversation.Conversation, e *Edit, made *sync.Map) error {
	skill, err := c.Use(ctx, e.Name)
	own := creation{weak.Make(c), e.Name}
	if err == nil {
		made.Delete(own)
	}
	switch {
	case errors.Is(err, skills.ErrNotFound):
		// A folder that the conversation cannot see is hidden from it, unless it has just made it.
		_, fresh := made.Load(own)
		if _, missing := os.Lstat(filepath.Join(s.dir, filepath.Base(e.Name))); missing == nil && !fresh && e.Action != Create {
			return refuse("%v", err)
		}
		return nil
	case err != nil:
		return refuse("%v", err)
	case e.Action == Create:
		return refuse("that name stands for the skill %s. Patch it, or choose another name", skill.ID)
	case filepath.Dir(skill.Dir) != s.dir:
		return refuse("the skill %s is not in the folder that you may change. Create a skill of another name", skill.ID)
	}
	e.Name = filepath.Base(skill.Dir)
	return nil
}
