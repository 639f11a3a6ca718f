package main

import (
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/support/serve"
	"github.com/skills/skills/skillmcp"
	"github.com/skills/skills/store"
)

// serverLearning holds the flags that let a server write, and those that say where.
type serverLearning struct {
	propose, notes, usage bool

	folder folderFlags
}

func (l *serverLearning) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&l.propose, "propose", false, "offer skill_manage, with which a client proposes edits for skillctl review")
	flags.BoolVar(&l.notes, "notes", false, "offer skill_notes, with which a client records its tasks in the journal and recalls them")
	flags.BoolVar(&l.usage, "usage", false, "count each load of a skill in the journal")
	l.folder.add(cmd, " to write to")
}

func (l serverLearning) writes() bool { return l.propose || l.notes || l.usage }

// check refuses flags that would do nothing, and a server that strangers could write to.
func (l serverLearning) check(opts serve.Options) error {
	if l.folder.given() && !l.writes() {
		return errors.New("--to, --global and --lock say where --propose, --notes and --usage write; --root and --user choose what is served")
	}
	// Every user and program of a machine can reach its loopback.
	isOpen := opts.Address != "" && opts.Token == ""
	clientsWrite := l.propose || l.notes
	if isOpen && clientsWrite {
		return fmt.Errorf("--propose and --notes let clients write, so with --http each needs a bearer token in $%s, also on loopback or with --public", tokenVariable)
	}
	return nil
}

// instructions returns what a client's model is told of the tools that write.
func (l serverLearning) instructions() string {
	more := ""
	if l.notes {
		more += " With skill_notes, recall similar tasks before one of several steps, and record it afterwards."
	}
	if l.propose {
		more += " If a skill was wrong, or you have worked out a procedure that will be needed again, propose that with skill_manage."
	}
	return more
}

// addLearning adds to offer what the flags ask for, and says where that writes.
func (a *app) addLearning(offer *skillmcp.Options, l serverLearning) error {
	if !l.writes() {
		return nil
	}
	s, err := a.openStore(l.folder, store.Options{})
	if err != nil {
		return err
	}
	if l.propose {
		offer.Propose = s
		a.logger.Info("keeping proposals for skillctl review", "folder", s.Dir())
	}
	journal := a.journal(s)
	if l.notes {
		notes := journal.Tool()
		offer.Tools = []conversation.Tool{notes}
		offer.Annotations = map[string]*mcp.ToolAnnotations{
			notes.Name: {DestructiveHint: new(bool), OpenWorldHint: new(bool)},
		}
		a.logger.Info("keeping notes on tasks", "folder", journal.Dir())
	}
	if l.usage {
		offer.OnLoad = func(info skills.Info) { journal.Loaded(info.ID) }
		a.logger.Info("counting loads", "folder", journal.Dir())
	}
	return nil
}
