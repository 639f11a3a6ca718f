// Package sourcetest checks that a [source.Source] keeps its contract.
package sourcetest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/skills/skills/source"
)

// Options says what a source can do beyond being read.
type Options struct {
	// Put stores a skill's folder under key, in place of any that is there.
	// With nil, the source is read-only, and must hold at least one skill.
	Put func(ctx context.Context, key string, files map[string]source.File) error
	// Delete removes what Put stored. With nil, deletion is not checked, and the test's skills stay.
	Delete func(ctx context.Context, key string) error
	// PlainKeys keeps to keys of lower-case letters and hyphens, for a source whose
	// keys are skill names. Otherwise Put also gets keys with slashes, spaces and signs.
	PlainKeys bool
	// Patience is how long a change may take to show, or a call to heed its context. Zero means 10 seconds.
	Patience time.Duration
}

// TestSource checks src, and returns an error that names each fault, or nil.
// Nothing else may change src meanwhile. The keys that it puts start with "sourcetest".
//
// It checks the keys, revisions and versions of listings, that heads and sidecars
// agree with the files, that each folder passes [testing/fstest.TestFS], unknown and
// escaping keys, contexts, Wait, and that a registry loads the source and follows its
// changes. A source need have no revisions, versions, heads or Wait. It is also used
// from several goroutines, so run the test with -race.
func TestSource(ctx context.Context, src source.Source, opts Options) error {
	if opts.Patience <= 0 {
		opts.Patience = 10 * time.Second
	}
	t := &tester{src: src, Options: opts}
	var faults []error
	run := func(name string, check func(context.Context) error) {
		if err := check(ctx); err != nil {
			faults = append(faults, fmt.Errorf("%s: %w", name, err))
		}
	}
	if opts.Put != nil {
		run("keys", t.putAwkwardKeys)
	}
	run("listing", t.checkListing)
	run("files", t.checkFiles)
	run("unknown keys", t.checkUnknownKeys)
	run("contexts", t.checkContexts)
	run("registry", t.checkRegistry)
	run("concurrent use", t.checkConcurrentUse)
	if opts.Put != nil {
		run("changes", t.checkChanges)
	}
	if opts.Delete != nil {
		run("deleting", t.deleteAll)
	}
	return errors.Join(faults...)
}

type tester struct {
	Options
	src  source.Source
	keys []string // those that were put
}

// eventually repeats check until it passes or patience runs out, and returns its last result.
func (t *tester) eventually(ctx context.Context, check func() error) error {
	deadline := time.Now().Add(t.Patience)
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return errors.Join(err, ctx.Err())
		}
	}
}

var errStuck = errors.New("no return in time")

// start runs call in the background. The function that it returns waits for the result, while patience lasts.
func (t *tester) start(call func() error) (result func() error) {
	done := make(chan error, 1)
	go func() { done <- call() }()
	return func() error {
		select {
		case err := <-done:
			return err
		case <-time.After(t.Patience):
			return errStuck
		}
	}
}
