package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

func (a *app) watch() *cobra.Command {
	var opts skills.Options
	cmd := &cobra.Command{
		Use: "watch", Short: "Print changes and new diagnostics as they come", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var mu sync.Mutex
			emit := func(event string, v any, line string) {
				if a.json {
					data, _ := json.Marshal(map[string]any{event: v}) // plain structs
					line = string(data)
				}
				mu.Lock()
				defer mu.Unlock()
				fmt.Fprintln(cmd.OutOrStdout(), text.Terminal(line))
			}
			opts.Logger = slog.New(diagnosticHandler(func(d skills.Diagnostic) { emit("diagnostic", d, d.String()) }))
			r, err := a.registry(cmd.Context(), opts)
			if err != nil {
				return err
			}
			say(cmd, "watching %d skills", len(r.List()))
			return r.Watch(cmd.Context(), func(c skills.Change) {
				each := func(event string, infos []skills.Info) {
					for _, info := range infos {
						emit(event, info, event+" "+info.Name)
					}
				}
				each("removed", c.Removed)
				each("added", c.Added)
				each("updated", c.Updated)
			})
		},
	}
	cmd.Flags().DurationVar(&opts.PollInterval, "poll", 0, "poll at this `INTERVAL` instead of using file events")
	return cmd
}

// A diagnosticHandler turns what a registry logs back into diagnostics.
type diagnosticHandler func(skills.Diagnostic)

func (h diagnosticHandler) Enabled(context.Context, slog.Level) bool { return true }
func (h diagnosticHandler) WithAttrs([]slog.Attr) slog.Handler       { return h }
func (h diagnosticHandler) WithGroup(string) slog.Handler            { return h }

func (h diagnosticHandler) Handle(_ context.Context, r slog.Record) error {
	d := skills.Diagnostic{Message: r.Message, Severity: skills.Severity(strings.ToLower(r.Level.String()))}
	if r.Level == slog.LevelWarn {
		d.Severity = skills.SeverityWarning
	}
	fields := map[string]*string{"code": &d.Code, "skill": &d.Skill, "path": &d.Path, "fix": &d.Fix}
	r.Attrs(func(a slog.Attr) bool {
		if field := fields[a.Key]; field != nil {
			*field = a.Value.String()
		} else if a.Key == "line" {
			d.Line = int(a.Value.Int64())
		}
		return true
	})
	h(d)
	return nil
}
