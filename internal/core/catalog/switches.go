package catalog

import (
	"reflect"
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/source"
)

// A switchboard is the switches of a layer's borrowed folders. Every read of a
// document goes through it, at Open as at discovery. It is no part of a Folder, so
// that a change of settings changes only the skills that it is about.
type switchboard struct {
	byFolder map[string]*roots.Switches
	own      []string // the folders of all roots that no switch reaches
}

func (b switchboard) equal(other switchboard) bool { return reflect.DeepEqual(b, other) }

func (s *scan) setSwitches(byFolder map[string]*roots.Switches, own []string) {
	if len(byFolder) > 0 {
		s.switches = switchboard{byFolder, own}
	}
	s.switched = s.last != nil && !s.switches.equal(s.last.switches)
}

// apply restricts a document as the settings of its folder's harness say.
func (b switchboard) apply(doc *Document) {
	switches := b.byFolder[doc.Folder.Dir]
	if switches == nil || roots.IsOwn(b.own, doc.Dir()) {
		return
	}
	if switches.Product != "" && !isFor(switches.Product, doc.Sidecar.Products) {
		doc.turnOff(diag.OtherProduct.In(volume.Join(doc.Dir(), source.SidecarFile), ""))
		return
	}
	if switches.Product != "" && doc.Sidecar.ProductsUnread {
		doc.ManualOnly = true
	}
	rel, _ := volume.Rel(doc.Folder.Dir, doc.Via())
	state, file := switches.Decide(roots.Subject{
		Name: doc.Name, DirName: doc.DirName(), File: doc.File,
		Via: volume.Join(doc.Folder.Via, rel),
		Key: doc.Header.SkillKey,
	})
	switch state {
	case roots.Off:
		kind := diag.TurnedOff
		if doc.IsCommand() { // no shared folder takes commands
			kind = diag.CommandOff
		}
		doc.turnOff(kind.In(file, doc.Name))
	case roots.ManualOnly:
		doc.ManualOnly = true
	case roots.NameOnly:
		doc.NameOnly = true
	case roots.On:
	}
}

// isFor reports whether a skill is for a product. One that lists none is for all.
func isFor(product string, listed []string) bool {
	return len(listed) == 0 || slices.ContainsFunc(listed, func(p string) bool { return strings.EqualFold(p, product) })
}

// turnOff skips e. Its other notes go, since nobody needs to mend what is not used.
func (e *Entry) turnOff(why diag.Note) {
	e.Skipped = true
	e.editExtras().Notes = []diag.Note{why}
}

// inDisabledPlugin reports whether name is "plugin:skill" for a plugin that is installed and off.
func (v View) inDisabledPlugin(name string) bool {
	plugin, _, qualified := strings.Cut(name, ":")
	isIt := func(n diag.Note) bool { return n.Kind == diag.Disabled && strings.HasPrefix(n.Detail, plugin+"@") }
	for _, level := range v {
		if !qualified || level.Keep != nil { // a filtered view tells nothing about roots
			continue
		}
		if slices.ContainsFunc(level.Layers, func(l *Layer) bool { return slices.ContainsFunc(l.Notes, isIt) }) {
			return true
		}
	}
	return false
}

// disabledError is a skill that is off. It names no file, since a model may be told.
type disabledError struct{}

func (disabledError) Error() string { return diag.ErrDisabled.Error() }

func (disabledError) Is(target error) bool {
	return target == diag.ErrDisabled || target == diag.ErrNotFound
}
