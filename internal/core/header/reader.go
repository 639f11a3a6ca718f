package header

import (
	"errors"
	"io"

	"github.com/skills/skills/internal/core/text"
)

const (
	// Chunk is the most that Read asks for at a time.
	Chunk = 4 << 10
	// glance is the first read of a long file. Nearly every header ends this
	// soon, and copying a whole chunk would be a tenth of the work.
	glance = 1 << 10
)

// A Reader reads one header after another in the same memory.
type Reader struct {
	Buf     [Limit]byte // starts with what the last Read has read
	header  Header
	decoder text.Decoder
}

// Read reads from f into r.Buf until it has the header, which is good until the
// next call. It returns how many bytes it read. size saves it a read at the end.
func (r *Reader) Read(f io.Reader, size int64) (h *Header, n int, err error) {
	h = &r.header
	for {
		room := Chunk - n%Chunk
		if n == 0 && size > Chunk {
			room = glance
		}
		want := room
		if rest := size - int64(n); rest > 0 && rest < int64(room) {
			want = int(rest)
		}
		got, err := io.ReadAtLeast(f, r.Buf[n:n+room], want)
		n += got
		isShort := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		if err != nil && !isShort {
			return nil, n, err
		}
		end := midFile
		switch {
		case n == Limit:
			end = atLimit
		case got < room:
			end = endOfFile
		}
		if h.parse(r.decoder.Decode(r.Buf[:n]), end) {
			return h, n, nil
		}
	}
}
