package skillmcp

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/skills/skills"
	"github.com/skills/skills/bundle"
	"github.com/skills/skills/conversation"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/publish"
	"github.com/skills/skills/internal/support/scan"
)

const (
	// A refusal is looked at again after a while, since a stamp misses edits in dependency folders.
	refusalStands = time.Minute
	// maxScanned is how many files' digests are remembered.
	maxScanned = 10_000
	// maxHashes bounds the readings of a path.
	maxHashes = 8
)

// A gate keeps secrets out of the tools' answers. The extension needs none, since
// it serves bundles. The tools serve skills as the registry has them, and also
// files that no bundle has: a plugin's shared ones, and those in dependency folders.
type gate struct {
	registry *skills.Registry
	logger   *slog.Logger

	mu       sync.Mutex
	verdicts map[string]*verdict                  // by ID
	scanned  map[[sha256.Size]byte][]scan.Finding // by a file's digest

	sweeping sync.Mutex
	sweep    *sweep
}

func newGate(r *skills.Registry, logger *slog.Logger) *gate {
	if logger == nil {
		logger = slog.New(slog.DiscardHandler)
	}
	return &gate{
		registry: r,
		logger:   logger,
		verdicts: map[string]*verdict{},
		scanned:  map[[sha256.Size]byte][]scan.Finding{},
		sweep:    &sweep{},
	}
}

// A verdict is whether a skill may be served. It stands until one of its files changes.
type verdict struct {
	mu      sync.Mutex
	state   fileState // zero if it must be checked again
	err     error
	reached time.Time
}

type fileState struct {
	stamp  uint64
	digest string // of the SKILL.md that was opened
}

func (g *gate) verdictOf(id string) *verdict {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.verdicts[id] == nil {
		g.verdicts[id] = &verdict{}
	}
	return g.verdicts[id]
}

// approve is asked before any text of a skill is given out, also of a prerequisite or of one reached by ../.
func (g *gate) approve(_ context.Context, l conversation.Load) error { return g.check(l.Skill) }

// check refuses a skill that has a secret, or a file that cannot be checked.
func (g *gate) check(s *skills.Skill) error {
	v := g.verdictOf(s.ID)
	v.mu.Lock()
	defer v.mu.Unlock()
	stamp, settled := publish.Stamp(s)
	state := fileState{stamp, s.Digest}
	expired := v.err != nil && time.Since(v.reached) > refusalStands
	if state == v.state && !expired {
		return v.err
	}

	err := bundle.CheckSecrets(s)
	if err != nil && fmt.Sprint(v.err) != err.Error() {
		g.logger.Warn("the tools do not serve a skill", "skill", scan.Redact(s.ID), "cause", err.Error())
	}
	v.err = err
	v.reached = time.Now()
	v.state = fileState{}
	conclusive := err == nil || errors.Is(err, bundle.ErrSecret)
	if settled && conclusive {
		v.state = state
	}
	return err
}

// checkFile refuses a read of any part of a file that has a secret. A page alone
// may hold the middle of a key, which no rule would know. ref may end in a #fragment,
// and a file's name may hold a # too, so each reading of it is tried.
func (g *gate) checkFile(skill, ref string) error {
	if strings.Count(ref, "#") > maxHashes {
		return fmt.Errorf("a path may have %d # signs", maxHashes)
	}
	for end := 1; end <= len(ref); end++ {
		if end < len(ref) && ref[end] != '#' {
			continue
		}
		file, err := g.registry.Read(skill, ref[:end])
		if err != nil || file.Fragment != "" {
			continue
		}
		if found := g.secretsIn(file.Data); len(found) > 0 {
			return fmt.Errorf("a file of the skill %s was refused: %w: %s:%d: %s", scan.Redact(text.Inline(file.Skill)),
				bundle.ErrSecret, scan.Redact(text.Inline(file.Path)), found[0].Line, found[0].Message)
		}
	}
	return nil
}

func (g *gate) secretsIn(data []byte) []scan.Finding {
	digest := sha256.Sum256(data)
	g.mu.Lock()
	found, known := g.scanned[digest]
	g.mu.Unlock()
	if known {
		return found
	}
	if all := scan.Secrets(data); len(all) > 0 {
		found = []scan.Finding{all[0]}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.scanned) >= maxScanned {
		clear(g.scanned)
	}
	g.scanned[digest] = found
	return found
}

// A sweep is the skills that could be listed at one moment.
type sweep struct {
	version          string
	started, expires time.Time
	clean            map[listing]bool
}

// A listing is what a list shows of a skill. The registry may have it from an older file than was checked.
type listing struct{ id, description, whenToUse, argumentHint string }

func (l listing) text() string {
	return strings.Join([]string{l.id, l.description, l.whenToUse, l.argumentHint}, "\n")
}

func listingOf(info skills.Info) listing {
	return listing{info.ID, info.Description, info.WhenToUse, info.ArgumentHint}
}

// listable returns a view without the skills that are refused. Checking the stamps
// of a large catalog takes a while, so there the result stands for ten times as
// long. Text that has not been checked is never listed.
func (g *gate) listable() *skills.Registry {
	const small = 200
	asked := time.Now()
	g.sweeping.Lock()
	defer g.sweeping.Unlock()
	last := g.sweep
	stands := len(last.clean) > small && asked.Before(last.expires) && last.version == g.registry.Version()
	if !stands && !last.started.After(asked) {
		g.sweep = g.sweepAfter(last)
	}
	clean := g.sweep.clean
	return g.registry.Filter(func(info skills.Info) bool { return clean[listingOf(info)] })
}

func (g *gate) sweepAfter(last *sweep) *sweep {
	next := &sweep{version: g.registry.Version(), started: time.Now(), clean: map[listing]bool{}}
	infos := g.registry.List()
	passed := make([]bool, len(infos))
	parallel.For(len(infos), min(runtime.GOMAXPROCS(0), maxToolCalls), func(i int) {
		s, err := g.registry.Open(infos[i].ID)
		if err != nil || g.check(s) != nil {
			return
		}
		l := listingOf(infos[i])
		passed[i] = last.clean[l] || len(scan.Secrets([]byte(l.text()))) == 0
	})
	present := map[string]bool{}
	for i, info := range infos {
		present[info.ID] = true
		if passed[i] {
			next.clean[listingOf(info)] = true
		}
	}
	next.expires = time.Now().Add(min(10*time.Since(next.started), time.Minute))

	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.verdicts, func(id string, _ *verdict) bool { return !present[id] })
	return next
}
