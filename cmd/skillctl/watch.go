package main

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
)

// watching is one run of the watch command.
type watching struct {
	*app
	cmd  *cobra.Command
	opts skills.Options
	stop func()

	mu   sync.Mutex // changes and diagnostics come on different goroutines
	lost error      // of the first event that could not be printed
}

func (a *app) watch() *cobra.Command {
	w := &watching{app: a}
	w.cmd = &cobra.Command{
		Use: "watch", Short: "Print changes and new diagnostics as they come", Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error { return w.run() },
	}
	w.cmd.Flags().DurationVar(&w.opts.PollInterval, "poll", 0, "poll at this `INTERVAL` instead of using file events")
	return w.cmd
}

func (w *watching) run() error {
	if w.opts.PollInterval < 0 {
		return errors.New("--poll cannot be negative")
	}
	for _, dir := range slices.Concat(w.roots, w.plugins) {
		if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
			tell(w.cmd, screen.Whole(dir), screen.Plain(" does not exist yet"))
		}
	}
	ctx, stop := context.WithCancel(w.cmd.Context())
	defer stop()
	w.stop = stop

	w.opts.Logger = slog.New(sentences{out: w.cmd.ErrOrStderr(), onDiagnostic: w.printDiagnostic})
	r, err := w.registry(w.cmd, w.opts)
	if err != nil {
		return err
	}
	say(w.cmd, "watching %s", counted(len(r.List()), "skill"))
	err = r.Watch(ctx, w.printChange)

	w.mu.Lock()
	defer w.mu.Unlock()
	return errors.Join(err, w.lost)
}

func (w *watching) printChange(c skills.Change) {
	each := func(event string, infos []skills.Info) {
		for _, info := range infos {
			w.printEvent(event, info, func(page *screen.Page) { page.Text("%s %s", event, info.Name) })
		}
	}
	each("removed", c.Removed)
	each("added", c.Added)
	each("updated", c.Updated)
}

func (w *watching) printDiagnostic(d skills.Diagnostic) {
	w.printEvent("diagnostic", d, func(page *screen.Page) { writeFinding(page, "", d) })
}

// printEvent is [app.print] with one line of JSON. If it fails, the watch ends.
func (w *watching) printEvent(event string, v any, write func(*screen.Page)) {
	if w.json {
		data, _ := json.Marshal(map[string]any{event: v}) // plain structs
		write = func(page *screen.Page) { page.Data(string(data) + "\n") }
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lost == nil {
		w.lost = screen.Print(w.cmd.OutOrStdout(), write)
	}
	if w.lost != nil {
		w.stop()
	}
}
