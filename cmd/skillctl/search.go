package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
)

func (a *app) search() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use: "search QUERY...", Short: "Find the skills for a task", Args: cobra.MinimumNArgs(1),
		RunE: a.using(func(cmd *cobra.Command, r *skills.Registry, args []string) error {
			matches := r.Search(strings.Join(args, " "), limit)
			err := a.print(cmd, matches, func(w io.Writer) {
				t := table(w)
				defer t.Flush()
				for _, m := range matches {
					strength := "weak"
					if m.Strong() {
						strength = "strong"
					}
					fmt.Fprintf(t, "%s\t%.2f %s\t%s\n", m.Name, m.Score, strength, text.Clip(text.Line(m.Description), 100))
				}
			})
			if err == nil && len(matches) == 0 {
				err = errors.New("no skill matches")
			}
			return err
		}),
	}
	cmd.Flags().IntVar(&limit, "limit", 10, "show at most `N` matches")
	return cmd
}
