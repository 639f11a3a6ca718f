package catalog

import (
	"errors"
	"hash/crc32"
	"io"
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// Grace is how long something half-written or unreadable keeps its last good state.
const Grace = time.Second

var (
	readers    = sync.Pool{New: func() any { return new(header.Reader) }}
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// A loader reads the skills of one source during one scan.
type loader struct {
	*Config
	src      *Source
	previous map[string]*Entry // by Via
	now      time.Time
	whole    bool // checksum whole files, to tell a later edit from a touch
}

// load returns the entry for a place: the previous one, if the files are as they were.
func (l *loader) load(vol *volume.Volume, at walk.Place) (*Entry, error) {
	old := l.previous[at.Via]
	if old != nil && (old.Source != l.src || old.File != at.File) {
		old = nil
	}
	if old != nil && old.settled && (!l.whole || old.summed == old.size) {
		st, err := vol.Stat(at.File)
		if err == nil && st.Stamp == old.stamp && sidecarStamp(vol, at.Dir) == old.Rare().sidecar {
			return old, nil
		}
	}
	f, st, err := vol.Open(at.File)
	if volume.Missing(err) || errors.Is(err, volume.ErrLink) {
		return nil, err
	}
	var e *Entry
	if err == nil {
		e, err = l.read(vol, at, f, st, old)
		f.Close()
	}
	if err != nil {
		e = skipped(l.src, at, diag.Unreadable.At(0, diag.Cause(err).Error()))
	}
	return l.hold(old, e), nil
}

func (l *loader) read(vol *volume.Volume, at walk.Place, f io.Reader, st volume.Stat, old *Entry) (*Entry, error) {
	if st.Size > l.FileBytes {
		return skipped(l.src, at, diag.LargeFile.At(0, strconv.FormatInt(l.FileBytes, 10))), nil
	}
	reader := readers.Get().(*header.Reader)
	defer readers.Put(reader)
	buf := reader.Buf[:]
	h, n, err := reader.Read(f, st.Size)
	if err != nil {
		return nil, err
	}
	e := newEntry(l.src, at, h)
	e.stamp, e.size, e.settled = st.Stamp, uint32(st.Size), st.Settled(l.now)
	e.sum, e.summed = crc32.Checksum(buf[:n], castagnoli), uint32(n)
	// If only the start of the old file is known, an equal stamp must vouch for the rest.
	same := old != nil && old.stamp == e.stamp && old.summed == e.summed && old.sum == e.sum
	if l.whole || old != nil && old.summed == old.size {
		for e.summed < e.size && err == nil {
			n, err = f.Read(buf[:min(len(buf), int(e.size-e.summed))])
			e.sum, e.summed = crc32.Update(e.sum, castagnoli, buf[:n]), e.summed+uint32(n)
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	switch {
	case same, old != nil && old.summed == old.size && old.size == e.size && old.sum == e.sum:
		e.rev = old.rev
	case old != nil:
		e.rev = old.rev + 1
	default:
		e.rev = e.sum
	}
	side := e.readSidecar(vol, l.now)
	if l.Unmet != nil && !e.Skipped {
		needs := requirements(h, side)
		e.settled = e.settled && reflect.ValueOf(needs).IsZero() // the host can change without the file
		if unmet := l.Unmet(needs); unmet != "" {
			e.Skipped = true
			e.note(diag.Unmet.At(0, unmet))
		}
	}
	return e, nil
}

// hold keeps old in place of e for a moment, if e looks like a save in progress.
func (l *loader) hold(old, e *Entry) *Entry {
	if old == nil || old.Skipped || !e.shakierThan(old) {
		return e
	}
	if until := old.Rare().heldUntil; !until.IsZero() {
		if l.now.Before(until) {
			return old
		}
		return e
	}
	held, rare := *old, *old.Rare()
	held.rare, held.settled, rare.heldUntil = &rare, false, l.now.Add(Grace)
	held.note(diag.Held.At(0, ""))
	return &held
}

func (e *Entry) shakierThan(old *Entry) bool {
	if e.Skipped {
		return e.Reason().Kind != diag.Unmet
	}
	return old.closed && !e.closed
}

const (
	// SidecarFile is where Codex keeps a skill's policy.
	SidecarFile = "agents/openai.yaml"
	noSidecar   = 1
	maxSidecar  = 1 << 20
)

// hasAgents reports whether dir has a folder, or a link, called agents.
func hasAgents(vol *volume.Volume, dir string) bool {
	_, err := vol.Stat(volume.Join(dir, "agents"))
	return err != nil && !volume.Missing(err)
}

func sidecarStamp(vol *volume.Volume, dir string) uint64 {
	if !hasAgents(vol, dir) {
		return 0
	}
	if st, err := vol.Stat(volume.Join(dir, SidecarFile)); err == nil {
		return st.Stamp
	}
	return noSidecar
}

// readSidecar applies Codex's sidecar to e.
func (e *Entry) readSidecar(vol *volume.Volume, now time.Time) (side header.Sidecar) {
	if e.Skipped || !hasAgents(vol, e.Dir()) {
		return side
	}
	e.edit().sidecar = noSidecar
	file := volume.Join(e.Dir(), SidecarFile)
	var data []byte
	f, st, err := vol.Open(file)
	switch {
	case volume.Missing(err):
		return side
	case err == nil:
		defer f.Close()
		e.rare.sidecar = st.Stamp
		data, err = volume.ReadAll(f, st.Size, maxSidecar)
	case errors.Is(err, volume.ErrLink):
		data, err = vol.ReadFile(file, maxSidecar)
	}
	e.settled = e.settled && err == nil && st.Settled(now)
	side.ManualOnly = true // if it cannot be read
	if err == nil {
		side, err = header.ParseSidecar(text.Decode(data))
	}
	if err != nil {
		e.note(diag.BadSidecar.In(file, err.Error()))
	}
	e.ManualOnly = e.ManualOnly || side.ManualOnly
	return side
}

func requirements(h *header.Header, side header.Sidecar) header.Requirements {
	r := h.Requirements()
	r.MCPServers = append(r.MCPServers, side.MCPServers...)
	return r
}
