package catalog

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// A Source is a folder of skills, as one root found it.
type Source struct {
	walk.Source
	Volume       *volume.Volume
	Scope, Label string
	Rank         int // the root's position: lower wins
}

// An Entry is all that stays in memory of a skill, loaded or skipped. It does
// not change once it is in a snapshot.
type Entry struct {
	Name, Description string
	File              string
	Source            *Source
	rare              *Rare

	stamp  uint64
	size   uint32
	sum    uint32 // checksum of the first summed bytes
	summed uint32
	rev    uint32 // stays the same for as long as the content does

	ManualOnly, ModelOnly bool
	Skipped               bool // the last note says why
	closed                bool // the header had both fences
	settled               bool // an equal stamp means equal content
}

// Rare holds what most skills lack.
type Rare struct {
	WhenToUse, ArgumentHint string
	Paths                   []string
	Notes                   []diag.Note

	via, dir  string
	sidecar   uint64 // its stamp; 1 for an agents folder without one
	heldUntil time.Time
}

var nothingRare Rare

// Rare returns e's rare fields, which the caller must not change.
func (e *Entry) Rare() *Rare {
	if e.rare == nil {
		return &nothingRare
	}
	return e.rare
}

// edit returns e's rare fields for writing.
func (e *Entry) edit() *Rare {
	if e.rare == nil {
		e.rare = &Rare{}
	}
	return e.rare
}

// Dir returns the skill's folder, without links.
func (e *Entry) Dir() string {
	if dir := e.Rare().dir; dir != "" {
		return dir
	}
	return volume.Parent(e.File)
}

// Via returns the skill's folder as discovery came upon it, which may be a link.
func (e *Entry) Via() string {
	if via := e.Rare().via; via != "" {
		return via
	}
	return e.Dir()
}

// Folder returns the name of the skill's folder.
func (e *Entry) Folder() string { return path.Base(e.Via()) }

// ShortName returns the name without its plugin's.
func (e *Entry) ShortName() string {
	if e.Source.Plugin == "" {
		return e.Name
	}
	return e.Name[len(e.Source.Plugin)+1:]
}

// HasAgents reports whether the skill has a folder where a sidecar would be.
func (e *Entry) HasAgents() bool { return e.Rare().sidecar != 0 }

// Reason returns why e was skipped.
func (e *Entry) Reason() diag.Note { return e.rare.Notes[len(e.rare.Notes)-1] }

// newEntry describes the skill at a place. It copies every string that it keeps,
// or one of them would keep the whole file alive.
func newEntry(src *Source, at walk.Place, h *header.Header) *Entry {
	e := &Entry{File: at.File, Source: src, ManualOnly: h.ManualOnly, ModelOnly: h.ModelOnly, closed: h.Closed, Skipped: h.Fatal}
	if at.Dir != volume.Parent(at.File) {
		e.edit().dir = at.Dir
	} else if name := path.Base(at.File); name != walk.FileName && strings.EqualFold(name, walk.FileName) && !h.Fatal {
		e.note(diag.FileCase.At(0, name))
	}
	if at.Via != at.Dir {
		e.edit().via = at.Via
	}
	name, prefix := h.Name, ""
	if name == "" {
		if name = text.Line(e.Folder()); name == "/" || name == "" {
			name = "skill"
		}
	}
	if src.Plugin != "" {
		prefix = src.Plugin + ":"
		name = strings.TrimPrefix(name, prefix)
	}
	var b strings.Builder
	b.Grow(len(prefix) + len(name) + len(h.Description))
	b.WriteString(prefix)
	b.WriteString(name)
	split := b.Len()
	b.WriteString(h.Description)
	e.Name, e.Description = b.String()[:split], b.String()[split:]

	if h.WhenToUse != "" || h.ArgumentHint != "" || h.Paths != nil {
		r := e.edit()
		r.WhenToUse, r.ArgumentHint = strings.Clone(h.WhenToUse), strings.Clone(h.ArgumentHint)
		for _, p := range h.Paths {
			r.Paths = append(r.Paths, strings.Clone(p))
		}
	}
	for _, n := range h.Notes {
		e.note(n)
	}
	return e
}

// skipped returns the entry of a skill that cannot be loaded.
func skipped(src *Source, at walk.Place, why diag.Note) *Entry {
	return newEntry(src, at, &header.Header{Notes: []diag.Note{why}, Fatal: true})
}

func (e *Entry) note(n diag.Note) {
	n.Detail = strings.Clone(n.Detail)
	r := e.edit()
	r.Notes = append(slices.Clip(r.Notes), n)
}
