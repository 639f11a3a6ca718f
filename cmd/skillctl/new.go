package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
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
			dir := filepath.Clean(args[0])
			if err := startSkill(dir, cmp.Or(description, starter.Description)); err != nil {
				return err
			}
			say(cmd, "created the skill %s; write its instructions in this file:", filepath.Base(dir))
			return a.print(cmd, map[string]string{"dir": dir}, func(page *screen.Page) { page.Data(filepath.Join(dir, "SKILL.md") + "\n") })
		},
	}
	cmd.Flags().StringVar(&description, "description", "", "the `TEXT` that says what the skill does, and when to use it")
	return cmd
}

// startSkill makes dir, and writes the template of a skill of that name in it.
func startSkill(dir, description string) error {
	absolute, err := filepath.Abs(dir) // which gives . a name
	if err != nil {
		return err
	}
	name := filepath.Base(absolute)
	if problem := spec.NameProblem(name); problem != "" {
		return fmt.Errorf("%s; try %s", problem, spec.Slug(name))
	}
	if utf8.RuneCountInString(description) > spec.MaxDescription {
		return errors.New("the description is over 1,024 characters")
	}
	head := header.Set("name", name).Source + header.Set("description", description).Source
	files := treefs.New()
	err = errors.Join(
		files.AddData("SKILL.md", []byte("---\n"+head+"---\n"+fmt.Sprintf(starter.Body, name)), false),
		files.AddData("evals/evals.json", fmt.Appendf(nil, starter.Evals, name), false))
	if err != nil {
		return err
	}

	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	err = os.Mkdir(dir, 0o755)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; choose another name", dir)
	}
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}
