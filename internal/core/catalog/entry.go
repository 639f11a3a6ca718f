package catalog

import (
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// An Entry is all that stays in memory of a skill, loaded or skipped. It does
// not change once it is in a layer.
type Entry struct {
	Name, Description string
	File              string
	hostFile          hostFile //nolint:unused // but on Windows
	Folder            *Folder
	extras            *Extras
	print             fingerprint

	ManualOnly, ModelOnly bool
	NameOnly              bool // the index leaves out its description
	Skipped               bool // the last note says why
	closed                bool // the header had both fences
}

// Extras holds what most skills lack, so that those do not pay for it.
type Extras struct {
	WhenToUse, ArgumentHint string
	Paths                   []string
	Notes                   []diag.Note

	via, dir string // where they are not the folder of File
	sidecar  uint64 // its stamp
}

var noExtras Extras

// Extras returns e's extras, which the caller must not change.
func (e *Entry) Extras() *Extras {
	if e.extras == nil {
		return &noExtras
	}
	return e.extras
}

func (e *Entry) editExtras() *Extras {
	if e.extras == nil {
		e.extras = &Extras{}
	}
	return e.extras
}

// Dir returns the skill's folder, without links.
func (e *Entry) Dir() string {
	if dir := e.Extras().dir; dir != "" {
		return dir
	}
	return volume.Parent(e.File)
}

// Via returns the skill's folder as discovery came upon it, which may be a link.
func (e *Entry) Via() string {
	if via := e.Extras().via; via != "" {
		return via
	}
	return e.Dir()
}

// DirName returns the name of the skill's folder, or of a command's file without its ending.
func (e *Entry) DirName() string {
	if e.IsCommand() {
		return walk.CommandName(e.Via())
	}
	return path.Base(e.Via())
}

// ShortName returns the name without its plugin's.
func (e *Entry) ShortName() string {
	if e.Folder.Plugin == "" {
		return e.Name
	}
	return e.Name[len(e.Folder.Plugin)+1:]
}

// HasAgents reports whether the skill has a folder where a sidecar would be.
func (e *Entry) HasAgents() bool { return e.Extras().sidecar != 0 }

// Reason returns why e was skipped.
func (e *Entry) Reason() diag.Note { return e.extras.Notes[len(e.extras.Notes)-1] }

// same reports whether e and other are one skill with the same content.
func (e *Entry) same(other *Entry) bool {
	if e == other {
		return true
	}
	samePlace := e.Folder == other.Folder && e.File == other.File && e.Dir() == other.Dir()
	sameFile := e.print.edition == other.print.edition && e.print.size == other.print.size
	sameListing := e.Name == other.Name && e.Description == other.Description && e.ManualOnly == other.ManualOnly
	sameState := e.Skipped == other.Skipped && e.NameOnly == other.NameOnly
	return samePlace && sameFile && sameListing && sameState
}

// or returns last, which may be nil, if e is equal to it in every way, so that reading a file again changes no layer.
func (e *Entry) or(last *Entry) *Entry {
	if last != nil && e.same(last) && e.print == last.print && reflect.DeepEqual(e.extras, last.extras) {
		return last
	}
	return e
}

// newEntry describes the skill at a place. It copies every string that it keeps,
// or one of them would keep the whole file alive.
func newEntry(folder *Folder, at walk.Place, h *header.Header, mark fingerprint) *Entry {
	e := &Entry{
		File: at.File, Folder: folder, print: mark,
		ManualOnly: h.ManualOnly, ModelOnly: h.ModelOnly, Skipped: h.Fatal, closed: h.Closed,
	}
	if at.Via != at.Dir {
		e.editExtras().via = at.Via
	}
	fileName := path.Base(at.File)
	if at.Dir != volume.Parent(at.File) {
		e.editExtras().dir = at.Dir
	} else if fileName != walk.FileName && walk.IsSkillFile(fileName) && !h.Fatal {
		e.note(diag.FileCase.At(0, fileName))
	}
	name := h.Name
	if e.IsCommand() {
		name = ""
		e.ManualOnly = true
		excuseCommand(h)
	}
	e.describe(name, h.Description)
	if h.WhenToUse != "" || h.ArgumentHint != "" || h.Paths != nil {
		extras := e.editExtras()
		extras.WhenToUse = strings.Clone(h.WhenToUse)
		extras.ArgumentHint = strings.Clone(h.ArgumentHint)
		for _, p := range h.Paths {
			extras.Paths = append(extras.Paths, strings.Clone(p))
		}
	}
	for _, n := range h.Notes {
		e.note(n)
	}
	return e
}

// describe sets the name and the description, in one allocation.
func (e *Entry) describe(name, description string) {
	if name == "" {
		name = text.Line(e.DirName())
		if name == "/" || name == "" {
			name = "skill"
		}
	}
	prefix := ""
	if e.Folder.Plugin != "" {
		prefix = e.Folder.Plugin + ":"
		name = strings.TrimPrefix(name, prefix)
	}
	var b strings.Builder
	b.Grow(len(prefix) + len(name) + len(description))
	b.WriteString(prefix)
	b.WriteString(name)
	split := b.Len()
	b.WriteString(description)
	e.Name = b.String()[:split]
	e.Description = b.String()[split:]
}

// skipped returns the entry of a skill that cannot be loaded.
func skipped(folder *Folder, at walk.Place, why diag.Note) *Entry {
	return newEntry(folder, at, &header.Header{Notes: []diag.Note{why}, Fatal: true}, fingerprint{})
}

func (e *Entry) note(n diag.Note) {
	n.Detail = strings.Clone(n.Detail)
	extras := e.editExtras()
	extras.Notes = append(slices.Clip(extras.Notes), n)
}
