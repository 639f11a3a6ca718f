package skillmcp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/support/publish"
	"github.com/skills/skills/internal/support/scan"
)

// A refusal is looked at again after a while, since a stamp misses edits in dependency folders.
const refusalStands = time.Minute

// A gate keeps secrets out of the tools' answers. The extension needs none, since
// it serves bundles. The tools serve skills as the registry has them, and also
// files that no bundle has: a plugin's shared ones, and those in dependency folders.
type gate struct {
	registry *skills.Registry
	listable *skills.Registry // the skills that the last sweep passed
	logger   *slog.Logger

	mu       sync.Mutex
	verdicts map[string]*verdict                 // by ID
	scanned  map[[sha256.Size]byte]*scan.Finding // by a file's digest

	sweeping  parallel.Lock
	lastSweep atomic.Pointer[sweep]
}

func newGate(r *skills.Registry, logger *slog.Logger) *gate {
	if logger == nil {
		logger = slog.New(slog.DiscardHandler)
	}
	g := &gate{
		registry: r,
		logger:   logger,
		verdicts: map[string]*verdict{},
		scanned:  map[[sha256.Size]byte]*scan.Finding{},
		sweeping: parallel.NewLock(),
	}
	g.lastSweep.Store(&sweep{})
	g.listable = r.Filter(func(info skills.Info) bool { return g.lastSweep.Load().passed[listingOf(info)] })
	return g
}

// A verdict is whether a skill may be served. It stands until one of its files changes.
type verdict struct {
	turn    parallel.Lock // guards the rest
	mark    publish.Mark  // zero if it must be checked again
	digest  string        // of the SKILL.md that was checked
	err     error
	reached time.Time
}

func (g *gate) verdictOf(id string) *verdict {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.verdicts[id] == nil {
		g.verdicts[id] = &verdict{turn: parallel.NewLock()}
	}
	return g.verdicts[id]
}

// approve is asked before any text of a skill is given out, also of a prerequisite or of one reached by ../.
func (g *gate) approve(ctx context.Context, l conversation.Load) error {
	return g.check(ctx, l.Skill, g.registry.Stamp())
}

// check refuses a skill that has a secret, or a file that cannot be checked. stamp is
// the registry's. An outage or the end of ctx fails this call, and leaves the verdict as it was.
func (g *gate) check(ctx context.Context, s *skills.Skill, stamp uint64) error {
	v := g.verdictOf(s.ID)
	if err := v.turn.Acquire(ctx); err != nil {
		return err
	}
	defer v.turn.Release()
	if v.digest == s.Digest && v.mark.Stands(stamp) {
		return v.err
	}
	mark, err := parallel.Await(ctx, func() (publish.Mark, error) { return publish.MarkOf(s, stamp), nil })
	if err != nil {
		return err
	}
	expired := v.err != nil && time.Since(v.reached) > refusalStands
	if v.mark.Matches(mark) && !expired {
		return v.err
	}

	_, err = parallel.Await(ctx, func() (struct{}, error) { return struct{}{}, bundle.CheckSecrets(s) })
	if publish.IsUnavailable(err) {
		return err
	}
	if err != nil && fmt.Sprint(v.err) != err.Error() {
		g.logger.WarnContext(ctx, "the tools do not serve a skill", "skill", scan.Redact(s.ID), "cause", err.Error())
	}
	v.err = err
	v.digest = s.Digest
	v.reached = time.Now()
	v.mark = publish.Mark{}
	if conclusive := err == nil || publish.IsBarred(err); conclusive {
		v.mark = mark
	}
	return err
}

// checkListed is check for a skill that has not been opened. It spares the source that where it can.
func (g *gate) checkListed(ctx context.Context, id string, stamp uint64) error {
	v := g.verdictOf(id)
	if err := v.turn.Acquire(ctx); err != nil {
		return err
	}
	stands := v.mark.Stands(stamp)
	refusal := v.err
	v.turn.Release()
	if stands {
		return refusal
	}
	s, err := g.registry.OpenContext(ctx, id)
	if err != nil {
		return err
	}
	return g.check(ctx, s, stamp)
}
