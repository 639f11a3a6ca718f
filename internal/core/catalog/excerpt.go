package catalog

import (
	"bytes"
	"context"
	"io"
	"sync"

	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/text"
)

// maxExcerpt is how much of a SKILL.md is read to rank it closely. Few are longer, and a huge one must not slow every query that finds it.
const maxExcerpt = 32 << 10

// isAtHand reports whether the root's files may be read at every query: those on disk, and those
// built into the program. Any other fs.FS may be a bucket behind a wrapper, and a source may be anything.
func (r *Root) isAtHand() bool {
	traits := r.Storage.Traits()
	embedded := traits.Fixed && !traits.ByRevision
	return r.Storage == Disk || embedded
}

type excerptBuffer struct {
	raw     bytes.Buffer
	decoder text.Decoder
}

var excerptBuffers = sync.Pool{New: func() any { return new(excerptBuffer) }}

// excerpt lends read the start of e's body. It does not if that is not at hand, or if the file is no longer
// the one that discovery saw: it may then be manual-only, or behind a new link. The only error is an outage.
func (l *Layer) excerpt(ctx context.Context, e *Entry, read func(body string)) error {
	if !l.Root.isAtHand() {
		return nil
	}
	vol := l.Root.Storage.begin(ctx, l)
	file, st, err := vol.Open(e.File)
	if err != nil {
		return vol.Err()
	}
	defer file.Close()
	if st.Stamp != e.print.stamp {
		return nil
	}
	buffer := excerptBuffers.Get().(*excerptBuffer)
	defer excerptBuffers.Put(buffer)
	buffer.raw.Reset()
	if _, err := buffer.raw.ReadFrom(io.LimitReader(file, maxExcerpt)); vol.Report(e.File, err) != nil {
		return vol.Err()
	}
	start := buffer.decoder.Decode(buffer.raw.Bytes())
	if h := header.Parse(start); !h.ManualOnly { // an edit just after the scan may have left the stamp as it was
		read(start[h.Body:])
	}
	return nil
}
