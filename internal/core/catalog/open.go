package catalog

import (
	"context"
	"fmt"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// Begin returns a handle on the storage of m, for one call. The caller must ask it for [volume.Volume.Err] at the end.
func (v View) Begin(ctx context.Context, m Member) *volume.Volume {
	return m.Folder.Storage.begin(ctx, v.Layer(m))
}

// Open reads the skill of m as it is now. The view's filter goes by the header
// just read, and so does the refusal of a manual-only skill, which byUser waives.
func (v View) Open(vol *volume.Volume, m Member, byUser bool) (*Document, error) {
	doc, err := v.Layer(m).open(vol, m.Entry)
	switch {
	case err != nil:
		return nil, err
	case !v[m.Level].keeps(doc.Entry, m.ID):
		return nil, diag.ErrNotFound
	case doc.ManualOnly && !byUser:
		return nil, fmt.Errorf("%w. If the task needs it, ask them to", diag.ErrManualOnly)
	}
	return doc, nil
}

// Current returns m, or its successor if its SKILL.md has changed since the scan and the view still has it.
func (v View) Current(vol *volume.Volume, m Member) (Member, error) {
	if m.Folder.Storage.Traits().ByRevision {
		if v[m.Level].Keep == nil { // its folder is its key, and nothing else about it matters
			return m, nil
		}
	} else if st, err := vol.Stat(m.File); err == nil && st.Stamp == m.print.stamp {
		return m, nil
	}
	doc, err := v.Open(vol, m, true)
	if err != nil {
		return Member{}, err
	}
	m.Entry = doc.Entry
	return m, nil
}

// open reads the whole document of e.
func (l *Layer) open(vol *volume.Volume, e *Entry) (*Document, error) {
	doc, err := l.reread(vol, e)
	if failure := vol.Err(); failure != nil {
		return nil, failure
	}
	if err != nil {
		return nil, absence(err)
	}
	if doc.Skipped {
		return nil, doc.Err()
	}
	if doc.looksHalfWritten(e) { // its header may not have reached its flags yet
		doc.ManualOnly = doc.ManualOnly || e.ManualOnly
		doc.ModelOnly = doc.ModelOnly || e.ModelOnly
		doc.closed = e.closed // so that this also holds when it is read again in e's place
	}
	return &doc, nil
}

// reread goes straight to a file that is still the one that discovery saw. Any
// other may be behind a new link, so it is found by the rules of discovery again.
func (l *Layer) reread(vol *volume.Volume, e *Entry) (Document, error) {
	r := reader{folder: e.Folder, switches: l.switches, whole: true}
	if l.Root.Storage.Traits().ByRevision {
		return r.find(vol, e.Via(), nil)
	}
	file, st, err := vol.Open(e.File)
	if volume.IsOutage(err) {
		return Document{}, err
	}
	if err == nil {
		defer file.Close()
	}
	if err != nil || st.Stamp != e.print.stamp {
		return r.find(vol, e.Via(), l.reachable)
	}
	return r.readFile(vol, walk.Place{Via: e.Via(), Dir: e.Dir(), File: e.File}, file, st), nil
}

// absence returns, for a model, why a skill's folder has no SKILL.md to read.
func absence(err error) error {
	if volume.Missing(err) {
		return fmt.Errorf("%w: there is no %s", diag.ErrNotFound, walk.FileName)
	}
	return volume.Plain(err)
}

// Parse reads the skill in dir by itself, and returns a view that has only it. Its entry may be a skipped one.
func Parse(ctx context.Context, config *Config, storage Storage, dir string) (View, *Document, error) {
	root := &Root{Storage: storage, config: config}
	folder := &Folder{walk.Folder{Dir: volume.Parent(dir)}, root}
	vol := storage.begin(ctx, nil)
	r := reader{folder: folder, whole: true}
	doc, err := r.find(vol, dir, nil)
	if outages := vol.Outages(); len(outages) > 0 {
		return nil, nil, outages[0].Err
	}
	if err != nil {
		return nil, nil, absence(err)
	}
	layer := &Layer{Root: root, Folders: []*Folder{folder}, Entries: []*Entry{doc.Entry}}
	return View{{Snapshot: newSnapshot([]*Layer{layer}, nil)}}, &doc, nil
}

// Err returns why a skipped skill cannot be had, without any path or any of a backend's words.
func (e *Entry) Err() error {
	why := e.Reason()
	switch why.Kind {
	case diag.Unavailable:
		return diag.Unreachable(nil)
	case diag.TurnedOff, diag.CommandOff, diag.OtherProduct:
		return disabledError{}
	case diag.Unreadable:
		why.Detail = "it is no regular file, or permission is denied"
	}
	return skipError{why}
}

type skipError struct{ diag.Note }

func (e skipError) Error() string { return diag.ErrDamaged.Error() + ": " + text.Inline(e.Text()) }

func (e skipError) Is(target error) bool {
	switch target {
	case diag.ErrNotFound, diag.ErrDamaged:
		return true
	case diag.ErrTooLarge:
		return e.Kind == diag.LargeFile || e.Kind == diag.LargeHeader
	case diag.ErrOutside:
		return e.Kind == diag.LinkOutside
	}
	return false
}
