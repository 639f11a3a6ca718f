package main

import (
	"encoding/json"
	"log/slog"
	"sync"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
)

func (a *app) watch() *cobra.Command {
	var opts skills.Options
	cmd := &cobra.Command{
		Use: "watch", Short: "Print changes and new diagnostics as they come", Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			var mu sync.Mutex
			emit := func(event string, v any, write func(*screen.Page)) {
				if a.json {
					data, _ := json.Marshal(map[string]any{event: v}) // plain structs
					write = func(page *screen.Page) { page.Data(string(data) + "\n") }
				}
				mu.Lock()
				defer mu.Unlock()
				_ = screen.Print(cmd.OutOrStdout(), write) // a closed pipe ends the process
			}
			onDiagnostic := func(d skills.Diagnostic) {
				emit("diagnostic", d, func(page *screen.Page) { writeFinding(page, "", d) })
			}
			opts.Logger = slog.New(sentences{out: cmd.ErrOrStderr(), onDiagnostic: onDiagnostic})
			r, err := a.registry(cmd, opts)
			if err != nil {
				return err
			}
			say(cmd, "watching %s", counted(len(r.List()), "skill"))
			return r.Watch(cmd.Context(), func(c skills.Change) {
				each := func(event string, infos []skills.Info) {
					for _, info := range infos {
						emit(event, info, func(page *screen.Page) { page.Text("%s %s", event, info.Name) })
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
