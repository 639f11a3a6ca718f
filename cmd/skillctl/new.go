package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/header"
	"github.com/skills/skills/internal/core/treefs"
	"github.com/skills/skills/internal/support/spec"
	"github.com/skills/skills/internal/support/starter"
)

func (a *app) newSkill() *cobra.Command {
	var description string
	cmd := &cobra.Command{
		Use: "new NAME", Short: "Start a skill in a new folder; NAME may be a path", Args: takes(1, 1),
		SuggestFor: []string{"init", "create"},
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, name := filepath.Clean(args[0]), filepath.Base(args[0])
			if problem := spec.NameProblem(name); problem != "" {
				return fmt.Errorf("%s; try %s", problem, spec.Slug(name))
			}
			if utf8.RuneCountInString(description) > spec.MaxDescription {
				return errors.New("the description is over 1,024 characters")
			}
			description = cmp.Or(description, starter.Description)
			head := header.Set("name", name).Source + header.Set("description", description).Source
			files := treefs.New()
			err := errors.Join(
				files.AddData("SKILL.md", []byte("---\n"+head+"---\n"+fmt.Sprintf(starter.Body, name)), false),
				files.AddData("evals/evals.json", fmt.Appendf(nil, starter.Evals, name), false),
				os.MkdirAll(filepath.Dir(dir), 0o755))
			if err = cmp.Or(err, os.Mkdir(dir, 0o755)); err == nil {
				err = os.CopyFS(dir, files)
			}
			if err != nil {
				return err
			}
			say(cmd, "created the skill %s; write its instructions in this file:", name)
			return a.print(cmd, map[string]string{"dir": dir}, func(page *screen.Page) { page.Data(filepath.Join(dir, "SKILL.md") + "\n") })
		},
	}
	cmd.Flags().StringVar(&description, "description", "", "the `TEXT` that says what the skill does, and when to use it")
	return cmd
}
