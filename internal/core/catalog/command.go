package catalog

import (
	"slices"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/volume"
)

// A command is a skill that is a single file. It is always manual-only, is named
// after its file, owns no path, and loses its name to any skill that has it.

// IsCommand reports whether e is a command. Its Dir and Via are then its file.
func (e *Entry) IsCommand() bool { return e.Folder.Commands }

// Base returns the folder that e's relative paths start from.
func (e *Entry) Base() string {
	if e.IsCommand() {
		return volume.Parent(e.Via())
	}
	return e.Dir()
}

// excuseCommand takes out of h's notes what is no fault in a command.
func excuseCommand(h *header.Header) {
	h.Notes = slices.DeleteFunc(h.Notes, func(n diag.Note) bool {
		return n.Kind == diag.NoHeader || n.Kind == diag.NoName || n.Kind == diag.NoDescription
	})
}

// skillsFirst orders two entries of one name.
func skillsFirst(a, b *Entry) int {
	switch {
	case a.IsCommand() == b.IsCommand():
		return 0
	case a.IsCommand():
		return 1
	}
	return -1
}

// overrides reports whether e, which may be nil, takes its name from an entry of a level below.
func (e *Entry) overrides(below *Entry) bool { return e != nil && skillsFirst(e, below) <= 0 }

// yieldsToSkillBelow reports whether m is a command whose name a skill of a lower level has.
func (v View) yieldsToSkillBelow(m Member) bool {
	if !m.IsCommand() {
		return false
	}
	return slices.ContainsFunc(v[m.Level+1:], func(below Level) bool {
		rival := below.winner(m.Name)
		return rival != nil && !rival.IsCommand()
	})
}
