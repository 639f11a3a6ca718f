package catalog

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/source"
)

// listed is a storage that says which skills it has. Its skills are mounted at
// their keys, and from there on are read by the same code as those in folders.
type listed struct {
	source source.Source
	traits Traits
}

// From returns the storage of a source.
func From(src source.Source) Storage {
	traits := Traits{Paths: volume.Of(embed.FS{}), ByRevision: true}
	traits.Waiter, _ = src.(source.Waiter)
	if remote, ok := src.(source.Remote); ok {
		traits.Host = cmp.Or(text.Line(remote.Host()), "another host")
	}
	return &listed{src, traits}
}

// A listing is what a layer keeps of a source's answer.
type listing struct {
	version   string
	keys      []string // sorted
	revisions []string // of each key
	// settled says that an equal version means equal entries. It does not after a
	// failed read, nor where the host decides whether a skill is hidden.
	settled bool
}

func (l listing) equal(other listing) bool {
	sameItems := slices.Equal(l.keys, other.keys) && slices.Equal(l.revisions, other.revisions)
	return sameItems && l.version == other.version && l.settled == other.settled
}

func (l *listed) Traits() Traits { return l.traits }

func (l *listed) begin(ctx context.Context, layer *Layer) *volume.Volume {
	keys := layer.listing.keys
	revisions := layer.listing.revisions
	return volume.Mounts(keys, func(i int) (fs.FS, error) { return l.source.Files(ctx, keys[i], revisions[i]) }).Begin(ctx)
}

func (l *listed) scan(ctx context.Context, scans []*scan) {
	for _, s := range scans {
		l.list(ctx, s)
	}
}

func (l *listed) list(ctx context.Context, s *scan) {
	since := ""
	if s.last != nil && s.last.listing.settled {
		since = s.last.listing.version
	}
	answer, err := l.source.List(ctx, since)
	switch {
	case err == nil:
		l.load(ctx, s, answer)
	case errors.Is(err, source.ErrUnchanged) && since != "":
		s.Folders = s.last.Folders
		s.Entries = s.last.Entries
		s.Record = s.last.Record
		s.listing = s.last.listing
	case errors.Is(err, fs.ErrNotExist):
		s.Absent = []string{"/"}
	case errors.Is(err, fs.ErrPermission):
		s.Notes = []diag.Note{diag.Unreadable.In("/", err.Error())}
		s.Err = err
	default:
		s.failed("/", err)
		s.Err = s.Outage()
	}
}

func (l *listed) load(ctx context.Context, s *scan, answer source.Listing) {
	s.addFolders([]walk.Folder{{Dir: "/", Via: "/"}})
	s.noteProblems(answer.Problems)
	items := s.usable(answer.Items)
	s.listing = listing{version: answer.Version, keys: make([]string, len(items)), revisions: make([]string, len(items))}
	s.Entries = make([]*Entry, len(items))
	changed := s.carryOver(items)
	const itemsPerWorker = 64 // a header takes microseconds, so a tenant's few are not worth a goroutine
	parallel.For(len(changed), min(volume.Disk.Workers(), 1+len(changed)/itemsPerWorker), func(n int) {
		i := changed[n]
		// Either may be a part of a whole response, which must not stay alive.
		s.listing.keys[i] = strings.Clone(items[i].Key)
		s.listing.revisions[i] = strings.Clone(items[i].Revision)
		s.Entries[i] = s.withoutReading(items[i])
	})
	unknown := slices.DeleteFunc(slices.Clone(changed), func(i int) bool { return s.Entries[i] != nil })
	parallel.For(len(unknown), l.traits.Paths.Workers(), func(n int) {
		i := unknown[n]
		s.Entries[i] = s.byReading(l.begin(ctx, s.Layer), items[i])
	})
	// A damaged entry may give way to its last good state, which runs out whatever the version.
	s.listing.settled = !slices.ContainsFunc(changed, func(i int) bool {
		e := s.Entries[i]
		_, doubtful := e.troubleAfter(s.previous(e.Folder, e.Via()))
		return doubtful || !e.print.settled
	})
}

// carryOver fills in the items that the last layer has at the same revision, and returns the positions of the rest.
func (s *scan) carryOver(items []source.Item) (changed []int) {
	var last Layer
	if s.last != nil {
		last = *s.last
	}
	keys := last.listing.keys
	was := 0
	for i, item := range items {
		for was < len(keys) && keys[was] < item.Key {
			was++
		}
		isListed := was < len(keys) && keys[was] == item.Key && last.listing.revisions[was] == item.Revision
		// An entry that stands in for one that could not be read is of an earlier revision.
		if !isListed || item.Revision == "" || last.Entries[was].print != fingerprintOfRevision(item.Revision) {
			changed = append(changed, i)
			continue
		}
		s.Entries[i] = last.Entries[was]
		s.listing.keys[i] = keys[was]
		s.listing.revisions[i] = last.listing.revisions[was]
	}
	return changed
}

// leftOut is diag.Unreadable in words that fit a source, which has no file modes to check.
var leftOut = &diag.Kind{Severity: diag.Error, Code: diag.Unreadable.Code, Message: "skipped: %s", Fix: "Correct it where the source keeps it."}

// noteProblems keeps what a source says of its problems. Another host may have chosen their number and their text.
func (s *scan) noteProblems(problems []source.Problem) {
	const most, longest = 1000, 500
	for _, problem := range problems[:min(len(problems), most)] {
		message := text.Clip(text.Line(problem.Message), longest)
		s.Notes = append(s.Notes, leftOut.In("/"+problem.Key, strings.Clone(message)))
	}
	if rest := len(problems) - most; rest > 0 {
		s.Notes = append(s.Notes, leftOut.In("/", strconv.Itoa(rest)+" more that the source cannot use"))
	}
}

// usable returns the items that are within the limits and have keys that are paths, sorted by key.
func (s *scan) usable(items []source.Item) []source.Item {
	config := s.Root.config
	items = slices.Clone(items)
	byKey := func(a, b source.Item) int { return strings.Compare(a.Key, b.Key) }
	if !slices.IsSortedFunc(items, byKey) {
		slices.SortStableFunc(items, byKey)
	}
	if len(items) > config.Entries {
		s.Notes = append(s.Notes, diag.TooMany.In("/", strconv.Itoa(config.Entries)))
		items = items[:config.Entries]
	}
	usable := items[:0]
	for _, item := range items {
		switch {
		case !source.ValidPath(item.Key):
			s.Notes = append(s.Notes, diag.BadKey.In("/"+item.Key, "is not a relative path with slashes"))
		case len(usable) > 0 && usable[len(usable)-1].Key == item.Key:
			s.Notes = append(s.Notes, diag.BadKey.In("/"+item.Key, "another has too"))
		case strings.Count(item.Key, "/") >= config.Depth:
			s.Notes = append(s.Notes, diag.TooDeep.In("/"+item.Key, strconv.Itoa(config.Depth)))
		default:
			usable = append(usable, item)
		}
	}
	return usable
}

// placeOf returns where the skill of a key is, unless its SKILL.md is a link or spelt otherwise.
func placeOf(key string) walk.Place {
	file := "/" + key + "/" + walk.FileName
	if key == "." {
		file = "/" + walk.FileName
	}
	dir := volume.Parent(file)
	return walk.Place{Via: dir, Dir: dir, File: file}
}

// withoutReading returns the entry of an item if its revision or its head tells it, and otherwise nil.
func (s *scan) withoutReading(item source.Item) *Entry {
	if item.Revision == "" {
		return nil
	}
	at := placeOf(item.Key)
	revised := fingerprintOfRevision(item.Revision)
	last := s.previous(s.Folders[0], at.Via)
	if last != nil && last.print == revised {
		return last
	}
	r := reader{folder: s.Folders[0]}
	if item.HeadComplete && len(item.Head) > 0 {
		return r.readCompleteHead(at, item, revised).or(last)
	}
	doc, ok := r.readHead(at, item.Head, item.Sidecar, revised)
	if !ok {
		return nil
	}
	return doc.or(last)
}

// readCompleteHead reads an item's head as discovery reads a file, so that even a damaged one needs no request.
func (r *reader) readCompleteHead(at walk.Place, item source.Item, mark fingerprint) Document {
	buffer := headerReaders.Get().(*header.Reader)
	defer headerReaders.Put(buffer)
	h, _, _ := buffer.Read(bytes.NewReader(item.Head), int64(len(item.Head))) // memory cannot fail
	doc := Document{Header: h, Entry: newEntry(r.folder, at, h, mark)}
	if len(item.Sidecar) > 0 && !doc.Skipped {
		doc.applySidecar(item.Sidecar, nil)
	}
	return r.finish(doc)
}

// byReading returns the entry of an item from its files.
func (s *scan) byReading(vol *volume.Volume, item source.Item) *Entry {
	folder := s.Folders[0]
	at := placeOf(item.Key)
	last := s.previous(folder, at.Via)
	r := reader{folder: folder, now: s.now, last: last, revision: item.Revision, thorough: item.Revision == ""}
	doc, err := r.find(vol, at.Via, nil)
	if outages := vol.Outages(); len(outages) > 0 {
		return s.failedAt(folder, at, outages[0].Err).or(last)
	}
	if err != nil {
		return skipped(folder, at, diag.Unreadable.At(0, "the source lists it, but has no SKILL.md for it")).or(last)
	}
	if item.Revision == "" {
		doc.print.settled = false // nothing but reading it again tells
	}
	return doc.or(last)
}
