package screen

import (
	"io"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/text"
)

// A Stream is [Page.Data] for output that comes in pieces: it spells out control characters as they go by.
type Stream struct {
	w    io.Writer
	held []byte // the start of a character, or of a CRLF, whose rest is yet to come
}

// NewStream returns a Stream that writes to w.
func NewStream(w io.Writer) *Stream { return &Stream{w: w} }

// Write holds back an unfinished character until the next call, or [Stream.Flush].
func (s *Stream) Write(p []byte) (int, error) {
	s.held = append(s.held, p...)
	whole := len(s.held)
	for i := max(0, whole-utf8.UTFMax); i < len(s.held); i++ {
		if rest := s.held[i:]; !utf8.FullRune(rest) || string(rest) == "\r" {
			whole = i
			break
		}
	}
	return len(p), s.pass(whole)
}

// Flush writes what is held back.
func (s *Stream) Flush() error { return s.pass(len(s.held)) }

// pass writes the first n bytes that are held.
func (s *Stream) pass(n int) error {
	if n == 0 {
		return nil
	}
	_, err := io.WriteString(s.w, text.Terminal(string(s.held[:n])))
	s.held = append(s.held[:0], s.held[n:]...)
	return err
}
