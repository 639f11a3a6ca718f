package catalog

import (
	"hash/crc32"
	"hash/maphash"
	"io"

	"github.com/skills/skills/internal/core/volume"
)

// A fingerprint answers "has this SKILL.md changed?" without keeping its text.
//
// The quick answer is the stamp: the file's size, times and identity, or a
// source's revision. It is trusted only if the fingerprint is settled, which
// it is not for a file without times, or one written within the last tick of its
// clock. Otherwise the file is read again, and its checksum tells an edit from a
// touch. Discovery reads only the start of a file, so the checksum may not be of
// the whole. A different stamp then has to count as an edit.
//
// The outcome is the edition. Search and a slow watcher compare editions that are many
// reloads apart, perhaps with a removal in between. So a new edition is made from the
// file alone, and never counted on from the last.
type fingerprint struct {
	stamp   uint64
	size    uint32
	sum     uint32
	edition uint32 // stays the same for as long as the content does
	whole   bool   // sum is of the whole file, and not just its start
	settled bool   // an equal stamp means equal content
}

var (
	castagnoli   = crc32.MakeTable(crc32.Castagnoli)
	revisionSeed = maphash.MakeSeed()
)

func fingerprintOfRevision(revision string) fingerprint {
	stamp := maphash.String(revisionSeed, revision)
	return fingerprint{stamp: stamp, edition: uint32(stamp), whole: true, settled: true}
}

// sumRest extends the checksum over the rest of the file, reading it through buf.
func (f *fingerprint) sumRest(file io.Reader, summed int, buf []byte) error {
	for left := int(f.size) - summed; left > 0; {
		n, err := file.Read(buf[:min(len(buf), left)])
		f.sum = crc32.Update(f.sum, castagnoli, buf[:n])
		left -= n
		if volume.AtEnd(err) { // it has shrunk meanwhile, and its next stamp will differ
			break
		}
		if err != nil {
			return err
		}
	}
	f.whole = true
	return nil
}

// newEdition returns an edition that no other content has.
func (f *fingerprint) newEdition() uint32 {
	if f.whole {
		return f.sum
	}
	return f.sum ^ uint32(f.stamp>>32)
}

// hasContentOf reports whether f is of the same content as last. start is f as it was with only the file's start summed.
func (f *fingerprint) hasContentOf(last, start fingerprint, hasTime bool) bool {
	if last.whole {
		return f.whole && last.size == f.size && last.sum == f.sum
	}
	return hasTime && last.stamp == f.stamp && last.sum == start.sum
}
