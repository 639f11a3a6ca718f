package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/index"
	"github.com/skills/skills/internal/core/text"
)

func (a *app) prompt() *cobra.Command {
	var opts skills.IndexOptions
	var xml bool
	cmd := &cobra.Command{
		Use: "prompt", Short: "Print the index for a system prompt", Args: takes(0, 0),
		RunE: a.using(func(cmd *cobra.Command, r *skills.Registry, _ []string) error {
			defer pointToDoctor(cmd, r)
			if xml {
				opts.Format = skills.FormatXML
			}
			index := r.Index(opts)
			if len(index.Shortened)+len(index.Omitted) > 0 {
				say(cmd, "over budget: %d descriptions shortened, %d skills omitted; --budget -1 lifts it", len(index.Shortened), len(index.Omitted))
			}
			return a.print(cmd, index, func(page *screen.Page) { page.Data(index.Text) })
		}),
	}
	cmd.Flags().IntVar(&opts.Budget, "budget", index.DefaultBudget, "take at most `N` tokens; -1 for no limit")
	cmd.Flags().BoolVar(&xml, "xml", false, "write the specification's XML, with locations")
	return cmd
}

func (a *app) show() *cobra.Command {
	return &cobra.Command{
		Use: "show NAME", Short: "Print a skill as the model gets it", Args: takes(1, 1), ValidArgsFunction: a.completeName,
		RunE: a.using(func(cmd *cobra.Command, r *skills.Registry, args []string) error {
			showProgress(cmd, "opening %s", args[0])
			s, err := r.OpenAsUserContext(cmd.Context(), args[0])
			if err != nil {
				pointToDoctor(cmd, r)
				return err
			}
			return a.print(cmd, s, func(page *screen.Page) { page.Data(s.Prompt() + "\n") })
		}),
	}
}

func (a *app) read() *cobra.Command {
	var raw bool
	cmd := &cobra.Command{
		Use: "read NAME PATH", Short: "Print a file of a skill, or with PATH#heading a section", Args: takes(2, 2), ValidArgsFunction: a.completeName,
		RunE: a.using(func(cmd *cobra.Command, r *skills.Registry, args []string) error {
			showProgress(cmd, "reading %s", args[1])
			res, err := r.ReadContext(cmd.Context(), args[0], args[1])
			endProgress(cmd)
			switch {
			case err != nil:
				return err
			case raw:
				_, err = cmd.OutOrStdout().Write(res.Data)
				return err
			case res.Binary && !a.json:
				return fmt.Errorf("%s is binary (%s, %d bytes); --raw writes its bytes", res.Path, res.MediaType, len(res.Data))
			}
			return a.print(cmd, res, func(page *screen.Page) { page.Data(text.Decode(res.Data)) })
		}),
	}
	cmd.Flags().BoolVar(&raw, "raw", false, "write the bytes as they are, control characters included")
	return cmd
}
