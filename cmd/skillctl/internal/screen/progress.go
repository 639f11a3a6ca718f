package screen

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/skills/skills/internal/core/text"
)

// Progress is one line, which a timer rewrites in place. It first appears after a
// moment, so quick work shows nothing and a caller need not know how long its work
// will take. Any other write erases it, and the next tick brings it back.
// It uses only returns and spaces, which every console knows.
const (
	moment = 300 * time.Millisecond
	tick   = 100 * time.Millisecond
	// echoWidth is the room for the ^C that a terminal echoes, and for the cursor.
	echoWidth = 3
)

type progress struct {
	on    *terminal
	label string
	began time.Time
	timer *time.Timer // nil while there is no work
	shown string
}

// ShowProgress says what is being done, until the next call or [EndProgress].
// It does nothing unless w is a terminal that can rewrite a line.
func ShowProgress(w io.Writer, label string) {
	t, ok := w.(*terminal)
	if !ok || t.dumb {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.midLine = false // work goes on once a question has been answered
	t.progress.label = label
	if t.progress.timer == nil {
		t.progress.on = t
		t.progress.began = time.Now()
		t.progress.timer = time.AfterFunc(moment, t.redraw)
	}
}

// EndProgress erases the line of progress, if there is one.
func EndProgress(w io.Writer) {
	t, ok := w.(*terminal)
	if !ok {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.progress.timer != nil {
		t.progress.timer.Stop()
		t.progress.timer = nil
	}
	t.progress.erase()
}

func (d *display) redraw() {
	d.mu.Lock()
	defer d.mu.Unlock()
	p := &d.progress
	if p.timer == nil {
		return
	}
	p.timer.Reset(tick)
	line := p.line()
	if d.midLine || line == p.shown {
		return
	}
	leftOver := max(columnsOf(p.shown)-columnsOf(line), 0)
	fmt.Fprint(p.on.out, "\r", line, strings.Repeat(" ", leftOver))
	p.shown = line
}

// line is cut to fit, since a line that wraps cannot be rewritten.
func (p *progress) line() string {
	elapsed := ""
	if taken := time.Since(p.began).Truncate(time.Second); taken > 0 {
		elapsed = fmt.Sprintf(" (%v)", taken)
	}
	room := p.on.width() - echoWidth - len(elapsed)
	return cut(safe(text.Line(p.label)), room) + elapsed
}

func (p *progress) erase() {
	if p.shown == "" {
		return
	}
	fmt.Fprint(p.on.out, "\r", strings.Repeat(" ", p.on.width()-1), "\r")
	p.shown = ""
}
