package wellknown

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/atomicfile"
	"github.com/skills/skills/internal/support/publish"
)

// ErrNoSkills is an export that was refused because it had no skill to write.
var ErrNoSkills = errors.New("there is no skill to export, so nothing was changed")

// Export writes what a [Handler] would serve below dir, the top of a static site,
// and returns the entries of the skills that it exported. The index comes last, so
// the site is whole at every moment. It then removes every version of a skill that
// is no longer published. Earlier versions of the others stay, for the lock files
// that pin them, until [Options.Prune].
//
// A skill that cannot be read, has a dead link or is refused for a secret stays as
// it was published. The others go ahead, and Export returns their entries with an error
// that names each failure. It changes nothing if the site's index cannot be read,
// or with [ErrNoSkills].
func Export(ctx context.Context, r *skills.Registry, dir string, opts Options) ([]Entry, error) {
	dir = filepath.Join(dir, Prefix)
	before, err := readIndex(filepath.Join(dir, indexFile))
	if err != nil {
		return nil, err
	}
	r = r.Snapshot() // so that the skills and the diagnostics agree
	catalog := publish.New(r, publish.Options{Logger: opts.Logger, ManualOnly: opts.ManualOnly, RefuseBroken: true}, derive)
	slots := catalog.List().Slots
	failed := loadFailures(ctx, r, slots, before, opts)

	written := make([]Entry, len(slots))
	errs := make([]error, len(slots))
	parallel.For(len(slots), 8*runtime.GOMAXPROCS(0), func(i int) { // waits for the disk overlap
		if ctx.Err() == nil && !failed.keep[slots[i].Name] {
			written[i], errs[i] = writeSkill(ctx, catalog, slots[i], dir)
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	for i, err := range errs {
		if err != nil && !publish.IsWithdrawn(err) {
			failed.add(slots[i].Name, fmt.Errorf("%s was not exported: %w", slots[i].Name, err))
		}
	}
	written = slices.DeleteFunc(written, func(e Entry) bool { return e.Name == "" })
	if len(written) == 0 {
		return nil, errors.Join(failed.err(nil), ErrNoSkills, stillPublished(dir, before))
	}

	kept := slices.DeleteFunc(slices.Clone(before), func(e Entry) bool { return !failed.keep[e.Name] })
	after := slices.Concat(written, kept)
	slices.SortFunc(after, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	if err := writeIndex(filepath.Join(dir, indexFile), after); err != nil {
		return nil, errors.Join(failed.err(nil), err)
	}
	return written, errors.Join(failed.err(kept), removeStale(dir, before, after, opts.Prune))
}

// stillPublished tells the owner of a site whose export was refused what it goes on
// serving. An empty export is more often a wrong folder than a wish, so it takes nothing down.
func stillPublished(dir string, before []Entry) error {
	if len(before) == 0 {
		return nil
	}
	var names []string
	for _, e := range before {
		names = append(names, e.Name)
	}
	return fmt.Errorf("still published: %s. To take the site's skills down, delete the folder %s", text.Line(text.Some(names, 20)), dir)
}

// readIndex returns what a site has published, which is nothing only if it has no index.
func readIndex(file string) ([]Entry, error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the site's index cannot be read, so nothing was changed: %w", err)
	}
	var index indexJSON
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &index)
	if err == nil && index.Skills == nil {
		err = errors.New("it has no list of skills")
	}
	if err != nil {
		return nil, fmt.Errorf("the site's index %s cannot be read, so nothing was changed: %w. Restore it, or remove it to start anew", file, err)
	}
	return index.Skills, nil
}

func writeIndex(file string, entries []Entry) error {
	encoded := make([]json.RawMessage, len(entries))
	for i, e := range entries {
		encoded[i] = e.encode()
	}
	return atomicfile.WriteBytes(file, joinEntries(encoded))
}

// writeSkill writes a skill's artifact, unless the site has just those bytes.
func writeSkill(ctx context.Context, catalog *publish.Catalog[Entry], slot publish.Slot[Entry], dir string) (Entry, error) {
	e, err := catalog.Whole(ctx, slot)
	if err != nil {
		return Entry{}, err
	}
	file := filepath.Join(dir, e.Value.URL)
	data := e.Blobs[0].Data
	if old, err := os.ReadFile(file); err == nil && bytes.Equal(old, data) {
		return e.Value, nil
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return Entry{}, err
	}
	if err := atomicfile.WriteBytes(file, data); err != nil {
		return Entry{}, err
	}
	return e.Value, nil
}
