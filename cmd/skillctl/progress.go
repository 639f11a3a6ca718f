package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/skills/skills/internal/core/text"
)

// showProgress returns a function for store.Options.Progress, which is nil unless standard
// error is a terminal, and one that ends the display. What cmd prints meanwhile erases it first.
func showProgress(cmd *cobra.Command) (show func(source string, bytes int64), end func()) {
	file, ok := cmd.ErrOrStderr().(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return nil, func() {}
	}
	line := &progressLine{terminal: file}
	cmd.SetOut(erasing{line: line, next: cmd.OutOrStdout()})
	cmd.SetErr(erasing{line: line, next: file})
	return line.show, line.erase
}

// A progressLine is rewritten in place. It uses only returns and spaces, which every console knows.
type progressLine struct {
	terminal *os.File

	mu    sync.Mutex
	shown string
}

func (p *progressLine) show(source string, bytes int64) {
	columns, _, err := term.GetSize(int(p.terminal.Fd()))
	if err != nil || columns == 0 {
		columns = 80
	}
	line := fmt.Sprintf("fetching %.1f MB: %s", float64(bytes)/1e6, text.Terminal(text.Line(source)))
	// A line that wraps cannot be rewritten. No character has more columns than bytes.
	p.replace(strings.ToValidUTF8(line[:min(len(line), columns-1)], ""))
}

func (p *progressLine) erase() { p.replace("") }

func (p *progressLine) replace(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if line == p.shown {
		return
	}
	fmt.Fprintf(p.terminal, "\r%s\r%s", strings.Repeat(" ", len(p.shown)), line)
	p.shown = line
}

type erasing struct {
	line *progressLine
	next io.Writer
}

func (e erasing) Write(data []byte) (int, error) {
	e.line.erase()
	return e.next.Write(data)
}
