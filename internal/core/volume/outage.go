package volume

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/skills/skills/internal/core/diag"
)

// Much of discovery asks whether something is there, and carries on if it is not.
// A failure must never pass for that answer. Rather than trust each of those
// places to tell the two apart, a piece of work begins its own handle on the
// volume, which logs every outage that it meets. At the end, the work asks the
// handle whether its result can be believed.

// Errors that say what a path is.
var (
	ErrLink      = errors.New("is a link")
	ErrIrregular = errors.New("not a regular file")
	ErrLoop      = errors.New("too many links")
)

// Missing reports whether err means that nothing is there.
func Missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// answers are the errors that tell something about a path, and will be the same next time.
var answers = append([]error{
	fs.ErrNotExist, syscall.ENOTDIR, fs.ErrPermission, fs.ErrInvalid, ErrLink, ErrIrregular, ErrLoop, diag.ErrTooLarge, diag.ErrOutside,
}, systemAnswers...)

// Answer returns what err tells about a path, in words that are ours or the
// system's and never a backend's. It is nil for no error, and for an outage.
func Answer(err error) error {
	for _, answer := range answers {
		if errors.Is(err, answer) {
			return answer
		}
	}
	return nil
}

// IsOutage reports whether err is a failure of the storage, which tells nothing about the path.
func IsOutage(err error) bool { return err != nil && Answer(err) == nil }

// An Outage is a path that could not be reached.
type Outage struct {
	Path string
	Err  error
}

// maxOutages bounds the log: storage that is down fails for every path.
const maxOutages = 100

type outageLog struct {
	mu      sync.Mutex
	outages []Outage
}

// Begin returns a handle for one piece of work. Its calls fail once ctx has ended, and it logs its own outages.
func (v *Volume) Begin(ctx context.Context) *Volume {
	work := &struct { // one allocation, since discovery begins a handle for each skill
		Volume
		outageLog
	}{}
	work.Volume = Volume{backend: v.backend, ctx: ctx, log: &work.outageLog}
	return &work.Volume
}

// Apart returns a handle for a part of v's work, whose outages are not v's.
func (v *Volume) Apart() *Volume { return v.Begin(v.ctx) }

// ended returns the context's error. Its timer may lag behind its deadline, and no slow call should start in between.
func (v *Volume) ended() error {
	deadline, hasDeadline := v.ctx.Deadline()
	if hasDeadline && v.ctx.Done() != nil && !time.Now().Before(deadline) {
		<-v.ctx.Done()
	}
	return v.ctx.Err()
}

// Report logs err if it is an outage, and returns it without any path. The
// volume's own calls do so by themselves; it is for reads from an open file.
func (v *Volume) Report(p string, err error) error {
	if err == nil {
		return nil
	}
	if err == fs.ErrNotExist { //nolint:errorlint // the disk's answer for nearly every skill's sidecar, which needs no more work
		return err
	}
	if v.log != nil && IsOutage(err) {
		v.log.add(Outage{p, diag.Cause(err)})
	}
	return diag.Cause(err)
}

func (l *outageLog) add(outage Outage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	known := slices.ContainsFunc(l.outages, func(o Outage) bool { return o.Path == outage.Path })
	if !known && len(l.outages) < maxOutages {
		l.outages = append(l.outages, outage)
	}
}

// Outages returns those that a handle from Begin has met, by path.
func (v *Volume) Outages() []Outage {
	v.log.mu.Lock()
	defer v.log.mu.Unlock()
	if len(v.log.outages) == 0 {
		return nil
	}
	slices.SortFunc(v.log.outages, func(a, b Outage) int { return strings.Compare(a.Path, b.Path) })
	return slices.Clone(v.log.outages)
}

// Err returns why the work on a handle from Begin cannot be believed: its
// context's error, or [diag.ErrUnavailable]. It is nil if every call was answered.
func (v *Volume) Err() error {
	if err := v.ctx.Err(); err != nil {
		return err
	}
	if outages := v.Outages(); len(outages) > 0 {
		return diag.Unreachable(outages[0].Err)
	}
	return nil
}

// Plain returns err without any words of a backend's, if it is an answer. Our own refusals keep their details.
func Plain(err error) error {
	answer := Answer(err)
	if answer == nil || errors.Is(answer, diag.ErrTooLarge) || errors.Is(answer, diag.ErrOutside) {
		return err
	}
	return answer
}
