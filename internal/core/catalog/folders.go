package catalog

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"slices"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// folders is a storage whose skills are found by walking it.
type folders struct{ traits Traits }

// Disk is the storage of every root on the host's file system.
var Disk Storage = &folders{Traits{Paths: volume.Disk, Events: true}}

// FS returns the storage of a file system.
func FS(fsys fs.FS) Storage {
	_, fixed := fsys.(embed.FS)
	return &folders{Traits{Paths: volume.Of(fsys), Fixed: fixed}}
}

func (f *folders) Traits() Traits { return f.traits }

func (f *folders) begin(ctx context.Context, _ *Layer) *volume.Volume {
	return f.traits.Paths.Begin(ctx)
}

// scan plans every root before it walks any, since a link may lead from one root into another.
func (f *folders) scan(ctx context.Context, scans []*scan) {
	handles := make([]*volume.Volume, len(scans))
	plans := make([]*roots.Plan, len(scans))
	var reachable, own []string
	for i, s := range scans {
		handles[i] = f.begin(ctx, nil)
		plans[i] = s.Root.Plan(handles[i])
		own = append(own, plans[i].Own...)
		for _, folder := range plans[i].Folders {
			if !folder.Commands && folder.Allows(folder.Dir, nil) {
				reachable = append(reachable, folder.Dir)
			}
		}
	}
	// A walk has steps that use one core, such as listing a large folder. Another root's can use the rest.
	parallel.For(len(scans), f.traits.Paths.Workers(), func(i int) {
		s := scans[i]
		s.reachable = reachable
		s.setSwitches(plans[i].Switches, own)
		s.walk(ctx, handles[i], plans[i])
	})
}

func (s *scan) walk(ctx context.Context, vol *volume.Volume, plan *roots.Plan) {
	w := s.walker(vol)
	w.Skip = plan.Plugins
	w.Record = plan.Record
	s.addFolders(plan.Folders)
	for _, folder := range s.Folders {
		s.aim(w, folder)
		found := w.Walk(ctx, folder.Folder)
		w.Notes = append(w.Notes, nearMisses(ctx, vol.Apart(), folder, w.Passed, len(found) == 0)...)
		if s.Entries == nil { // most roots have one folder, and need no copy
			s.Entries = found
			continue
		}
		s.Entries = append(s.Entries, found...)
	}
	s.Absent = plan.Absent
	s.Record = w.Record
	s.listed = w.Count()
	s.Err = s.namedFolderError(plan)
	for _, outage := range vol.Outages() {
		s.failed(outage.Path, outage.Err)
	}
	if s.Err != nil && s.outage != nil {
		s.Err = s.Outage()
	}
}

func (s *scan) walker(vol *volume.Volume) *walk.Walker[*Entry] {
	config := s.Root.config
	return &walk.Walker[*Entry]{Volume: vol, Roots: s.reachable, Depth: config.Depth, Entries: config.Entries}
}

// aim makes what w finds from now on the entries of folder.
func (s *scan) aim(w *walk.Walker[*Entry], folder *Folder) {
	w.Load = func(vol *volume.Volume, at walk.Place) (*Entry, error) { return s.load(vol, folder, at) }
	w.Fail = func(at walk.Place, why diag.Note) *Entry { return skipped(folder, at, why) }
}

// namedFolderError returns why the folder that the user named cannot be read, if it exists.
func (s *scan) namedFolderError(plan *roots.Plan) error {
	if plan.Err != nil || s.Root.Named == "" || len(s.Folders) != 1 {
		return plan.Err
	}
	for _, n := range s.Notes {
		if n.Kind == diag.Unreadable && n.Path == s.Folders[0].Dir {
			return errors.New(n.Detail)
		}
	}
	return nil
}

// load returns the entry for a place: the previous one, if the files are as they were.
func (s *scan) load(rootVol *volume.Volume, folder *Folder, at walk.Place) (*Entry, error) {
	vol := rootVol.Apart()
	last := s.previous(folder, at.Via)
	if last != nil && last.File != at.File {
		last = nil
	}
	if last != nil && !s.switched && s.isUntouched(vol, last) {
		return last, nil
	}
	r := reader{folder: folder, switches: s.switches, now: s.now, last: last, thorough: s.thorough}
	doc, err := r.read(vol, at)
	if outages := vol.Outages(); len(outages) > 0 {
		if last == nil && s.wasCategory(at.Dir) { // taking it for a skill would hide those below it
			return nil, rootVol.Report(at.File, outages[0].Err)
		}
		return s.failedAt(folder, at, outages[0].Err).or(last), nil
	}
	if err != nil {
		return nil, err
	}
	return doc.or(last), nil
}

// wasCategory reports whether the last scan looked for skills below dir.
func (s *scan) wasCategory(dir string) bool {
	return s.last != nil && slices.Contains(s.last.Listed, dir)
}

// isUntouched reports whether stamps alone show that a skill is as it was.
func (s *scan) isUntouched(vol *volume.Volume, e *Entry) bool {
	if !e.print.settled || s.thorough && !e.print.whole {
		return false
	}
	st, err := vol.Stat(e.File)
	if err != nil || st.Stamp != e.print.stamp {
		return false
	}
	if e.IsCommand() {
		return true
	}
	return sidecarStamp(vol, e.Dir()) == e.Extras().sidecar && vol.Err() == nil
}
