package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/support/atomicfile"
	"github.com/skills/skills/internal/support/tidy"
)

// An arrival is a skill with no folder and no history. It replaces nothing, so
// it needs no journal, and many can wait for the disk at once.
//
// Its files are written to .store/arriving, and then its kept copy and its
// history to their own places. One rename makes it live. Whatever is still in
// .store/arriving when the batch is settled never arrived, and loses its history.

const arrivingName = "arriving"

// write carries out the plans: the arrivals together, and the others one by one. The caller holds the lock.
func (r *run) write(ctx context.Context, plans []*plan) error {
	written := r.tally(Writing, len(plans))
	var arrivals []*plan
	for _, p := range plans {
		if p.shown == "" && r.isUnknown(p.name) {
			arrivals = append(arrivals, p)
		}
	}
	if arrivals != nil {
		if err := r.admit(ctx, arrivals, written); err != nil {
			return fmt.Errorf("%s: %w", r.op, err)
		}
	}
	var rest []*plan
	for _, p := range plans {
		if !p.change.Applied && !p.change.stopped() {
			rest = append(rest, p)
		}
	}
	if rest == nil {
		return nil
	}
	if err := r.carryOut(ctx, rest, written); err != nil {
		return fmt.Errorf("%s: %w", r.op, err)
	}
	return nil
}

// isUnknown reports whether there is neither a folder nor a history of this name.
func (s *Store) isUnknown(name string) bool {
	return !exists(filepath.Join(s.dir, name)) && !exists(s.trailPath(name)) && !exists(s.releasedPath(name))
}

// admit installs arrivals as one batch. One that cannot be prepared is left as
// it was planned: a disk with no room for all of them may have room for it alone.
func (r *run) admit(ctx context.Context, arrivals []*plan, written *tally) error {
	lock, err := r.readLock()
	if err != nil {
		return err
	}
	if err := r.beginTrail(); err != nil {
		return r.notBegun(err)
	}
	release, err := r.beginBatch(lock, arrivals)
	if err != nil {
		return r.notBegun(err)
	}
	files := map[string]content{}
	for _, p := range arrivals {
		files[p.name] = p.next
	}
	sets := r.fileSets(files)
	ready := make([]bool, len(arrivals))
	parallel.For(len(arrivals), writersAtOnce, func(i int) {
		ready[i] = ctx.Err() == nil && r.prepareArrival(lock, arrivals[i], sets[arrivals[i].name]) == nil
		if ready[i] {
			written.add() // the rename that is left takes no time
		}
	})
	for i, p := range arrivals {
		if !ready[i] {
			continue
		}
		if err := r.moveIn(ctx, p.name); err != nil {
			p.change.stop(r.op, err)
			continue
		}
		p.change.Applied = true
	}
	release()
	return r.endBatch(arrivals)
}

// prepareArrival puts an arrival's files, kept copy and history on the disk.
func (r *run) prepareArrival(lock *lockFile, p *plan, files fileSet) error {
	// Private, since the files are there before their modes.
	if err := os.MkdirAll(r.path(arrivingName), 0o700); err != nil {
		return err
	}
	dir := r.path(arrivingName, p.name)
	// This fails for the second of two names that the file system takes for one.
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	if err := p.next.stageIn(dir, p.modes.unusual()); err != nil {
		return err
	}
	digest, err := r.keepStaged(dir)
	if err != nil {
		return err
	}
	h, err := r.history(p.name) // another branch may have left notes here
	if err != nil {
		return err
	}
	if digest != files.all.digest(true) { // this file system has changed their modes
		files = r.keptFiles(p.name, digest)
	}
	first := r.versionOf(p, lock.skills[p.name])
	first.Time = time.Now().UTC()
	first.Digest = digest
	h = r.with(h, record{Version: first}, files, "")
	if err := r.writeLocal(p.name, h.local); err != nil {
		return err
	}
	return r.addToTrail(p.name, h.records)
}

// moveIn makes a prepared arrival live.
func (s *Store) moveIn(ctx context.Context, name string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err := step(func() error { return atomicfile.Rename(s.path(arrivingName, name), filepath.Join(s.dir, name)) })
	if err != nil {
		return unchanged(err)
	}
	return nil
}

// forgetIfStranded removes the history of an arrival that never became live.
func (s *Store) forgetIfStranded(name string) error {
	_, err := os.Lstat(s.path(arrivingName, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	path := s.releasedPath(name)
	if !exists(path) {
		path = s.trailPath(name)
	}
	return removeRecord(path)
}

// clearArrivals removes what never arrived, and the records that its writer left half written.
func (s *Store) clearArrivals() error {
	if stranded, _ := os.ReadDir(s.path(arrivingName)); len(stranded) > 0 {
		atomicfile.Sweep(s.trailDir())
		atomicfile.Sweep(s.path(localFolder))
		atomicfile.Sweep(s.path(releasedFolder))
		atomicfile.Sweep(s.path("versions"))
	}
	return tidy.RemoveAll(s.path(arrivingName))
}
