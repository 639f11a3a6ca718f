package wellknown

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/atomicfile"
	"github.com/skills/skills/internal/parallel"
	"github.com/skills/skills/internal/publish"
)

// Export writes what a [Handler] would serve below dir, the top of a static site,
// and returns the entries. The index comes last, so the site is whole at every
// moment. It then removes the files that only its previous index named.
func Export(ctx context.Context, r *skills.Registry, dir string, opts Options) ([]Entry, error) {
	dir = filepath.Join(dir, Prefix)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	var before indexJSON
	if data, err := os.ReadFile(filepath.Join(dir, indexFile)); err == nil {
		_ = json.Unmarshal(data, &before) // one that this did not write names nothing to remove
	}
	catalog := NewHandler(r, opts).catalog
	slots := catalog.List().Slots
	editions, errs := make([]*publish.Edition[Entry], len(slots)), make([]error, len(slots))
	parallel.For(len(slots), 8*runtime.GOMAXPROCS(0), func(i int) { // waits for the disk overlap
		if errs[i] = ctx.Err(); errs[i] != nil {
			return
		}
		if e := catalog.Whole(slots[i]); e != nil {
			file := filepath.Join(dir, e.Value.URL)
			if _, err := os.Stat(file); err != nil { // its name holds its digest
				errs[i] = cmp.Or(os.MkdirAll(filepath.Dir(file), 0o755), atomicfile.WriteBytes(file, e.Blobs[0].Data))
			}
			editions[i] = &publish.Edition[Entry]{Value: e.Value}
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	if err := atomicfile.WriteBytes(filepath.Join(dir, indexFile), encode(editions)); err != nil {
		return nil, err
	}
	var entries []Entry
	named := map[string]bool{}
	for _, e := range editions {
		if e != nil {
			entries, named[e.Value.URL] = append(entries, e.Value), true
		}
	}
	for _, e := range before.Skills {
		if ours, _ := filepath.Match("*/????????????????/*", e.URL); named[e.URL] || !ours || !fs.ValidPath(e.URL) {
			continue
		}
		file := filepath.Join(dir, e.URL)
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return entries, err
		}
		_, _ = os.Remove(filepath.Dir(file)), os.Remove(filepath.Dir(filepath.Dir(file))) // if they are empty
	}
	return entries, nil
}
