package catalog

import (
	"context"
	"io"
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

// excerpt returns the start of e's body. ok is false if that is not at hand, or if the file is
// no longer the one that discovery saw: it may then be manual-only, or behind a new link. The only error is an outage.
func (l *Layer) excerpt(ctx context.Context, e *Entry) (body string, ok bool, err error) {
	if !l.Root.isAtHand() {
		return "", false, nil
	}
	vol := l.Root.Storage.begin(ctx, l)
	file, st, err := vol.Open(e.File)
	if err != nil {
		return "", false, vol.Err()
	}
	defer file.Close()
	if st.Stamp != e.print.stamp {
		return "", false, nil
	}
	var doc Document
	err = doc.parse(io.LimitReader(file, maxExcerpt), min(st.Size, maxExcerpt), maxExcerpt)
	if vol.Report(e.File, err) != nil {
		return "", false, vol.Err()
	}
	return doc.Body(), true, nil
}
