// Package screen lays out what skillctl prints. On a terminal it wraps text, fits
// tables, adds colour and shows progress. Anywhere else it writes a record a line,
// whole and plain.
//
// All text is taken to be a stranger's. Its control characters are spelt out before
// any colour is added, so the only escape codes that reach a terminal are this package's.
package screen

import (
	"io"
	"os"
	"sync"

	"github.com/mattn/go-colorable"
	"golang.org/x/term"
)

const (
	usualWidth = 80 // of a terminal that does not tell its size
	leastWidth = 20 // below which no layout works
)

// Open returns the writers for standard output and standard error. Each is
// judged alone, and one that is no terminal is returned as it is.
func Open(stdout, stderr *os.File) (out, messages io.Writer) {
	shared := &display{}
	return shared.open(stdout), shared.open(stderr)
}

// A display is what two terminals share, since they are usually one window.
type display struct {
	mu       sync.Mutex
	midLine  bool // the last write left its line open, as a question does
	progress progress
}

func (d *display) open(file *os.File) io.Writer {
	if !term.IsTerminal(int(file.Fd())) {
		return file
	}
	dumb := os.Getenv("TERM") == "dumb"
	return &terminal{
		display: d,
		file:    file,
		// A Windows console that does not know escape codes gets them as calls.
		out:    colorable.NewColorable(file),
		dumb:   dumb,
		colour: !dumb && os.Getenv("NO_COLOR") == "",
	}
}

type terminal struct {
	*display
	file         *os.File
	out          io.Writer
	dumb, colour bool
}

// Write passes data on unchanged, after it has cleared the line of progress.
func (t *terminal) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.progress.erase()
	t.midLine = data[len(data)-1] != '\n'
	return t.out.Write(data)
}

// width asks each time, since a window may be resized while a command runs.
func (t *terminal) width() int {
	columns, _, err := term.GetSize(int(t.file.Fd()))
	if err != nil || columns == 0 {
		return usualWidth
	}
	return max(columns, leastWidth)
}

// Print has write fill a page that suits w, and sends it in one piece.
// w is a terminal only if it came from [Open].
func Print(w io.Writer, write func(*Page)) error {
	var page Page
	if t, ok := w.(*terminal); ok {
		page.width = t.width()
		page.colour = t.colour
	}
	write(&page)
	if page.buf.Len() == 0 {
		return nil
	}
	_, err := w.Write(page.buf.Bytes())
	return err
}
