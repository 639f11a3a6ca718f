package publish

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"slices"
	"sync"
)

// A Blob is bytes that are served, with their digest.
type Blob struct {
	Path   string
	Digest string
	Size   int
	Data   []byte // nil if memory is short: see Catalog.Whole
}

// NewBlob returns the blob of data, which the caller must not change afterwards.
func NewBlob(path string, data []byte) Blob {
	// Only the length is counted, so a buffer with much to spare is not kept.
	wasteful := cap(data)-len(data) > len(data)/8
	if wasteful || data == nil { // nil would say that the data was dropped
		data = append([]byte{}, data...)
	}
	return Blob{Path: path, Digest: Digest(data), Size: len(data), Data: data}
}

// Digest returns the digest of data as both protocols write it.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:])
}

var digestForm = regexp.MustCompile(`^sha256:[0-9a-f]{64}$`)

// IsDigest reports whether s has the form that [Digest] gives.
func IsDigest(s string) bool { return digestForm.MatchString(s) }

// An Edition is one state of a skill. It never changes.
type Edition[T any] struct {
	Value T
	Blobs []Blob // at least one
}

// HasData reports whether the blobs have their bytes. All do, or none.
func (e *Edition[T]) HasData() bool { return e.Blobs[0].Data != nil }

func (e *Edition[T]) size() (size int64) {
	for _, blob := range e.Blobs {
		size += int64(blob.Size)
	}
	return size
}

func (e *Edition[T]) equals(other *Edition[T]) bool {
	return slices.EqualFunc(e.Blobs, other.Blobs, func(a, b Blob) bool { return a.Path == b.Path && a.Digest == b.Digest })
}

func (e *Edition[T]) withoutData() *Edition[T] {
	blobs := slices.Clone(e.Blobs)
	for i := range blobs {
		blobs[i].Data = nil
	}
	return &Edition[T]{Value: e.Value, Blobs: blobs}
}

const (
	// maxKept bounds the bytes that are kept. Past it they are read again when asked for.
	maxKept = 256 << 20
	// Editions of over large bytes may take only part of that, or a few of them would fill it.
	large        = 1 << 20
	maxKeptLarge = 32 << 20
)

// memory counts the bytes that a catalog keeps.
type memory struct {
	mu    sync.Mutex
	all   int64
	large int64
}

// take counts an edition in, or reports that there is no room.
func (m *memory) take(size int64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.all+size > maxKept {
		return false
	}
	if size > large {
		if m.large+size > maxKeptLarge {
			return false
		}
		m.large += size
	}
	m.all += size
	return true
}

func (m *memory) free(size int64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.all -= size
	if size > large {
		m.large -= size
	}
}
