package main

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/roots"
)

// sharing holds the flags of the commands that give skills to others.
type sharing struct{ user, manual bool }

func (s *sharing) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.user, "user", false, "also publish your own skills and installed plugins")
	cmd.Flags().BoolVar(&s.manual, "manual-only", false, "also publish manual-only skills, with the flag in their header")
}

// published loads the roots that the flags name, or else the project's alone, and
// says which it took. user adds the user's skills and installed plugins.
func (a *app) published(cmd *cobra.Command, user bool) (*skills.Registry, error) {
	if err := a.checkNamed(); err != nil {
		return nil, err
	}
	standard := skills.StandardRoots(".")
	taken := a.named()
	if taken == nil {
		taken = append(taken, standard[0]) // the project's, which has nothing in the home folder
	}
	if user {
		taken = append(taken, standard[1:]...)
	}
	r, err := load(cmd, skills.Options{Roots: taken, Logger: slog.New(withoutBudget{a.logger.Handler()})})
	if err != nil {
		return nil, a.remotes.explain(err)
	}
	found := false
	for _, folder := range r.Folders() {
		if folder.Skills > 0 {
			found = true
			a.logger.Info("taking skills", "root", folder.Root, "folder", folder.Path, "skills", folder.Skills)
		}
	}
	if !found {
		a.logger.Warn("there are no skills here yet: name a folder with --root or --plugin, or pass --user for your own")
	}
	return r, nil
}

// ownOnly keeps the home folder's skills out of r, unless they were asked for. A
// project's links cannot leave it, so this matters only in a folder above the home
// folder. live says that r will be reloaded, so such a link may still come.
func (a *app) ownOnly(r *skills.Registry, user, live bool) *skills.Registry {
	if user || a.named() != nil {
		return r
	}
	home := homeWithinProject()
	if home == "" {
		return r
	}
	atHome := func(info skills.Info) bool { return isBelow(home, info.Location) }
	if !live && !slices.ContainsFunc(r.List(), atHome) {
		return r // a filtered view would not say which folder cannot be read
	}
	a.logger.Info("leaving out any skill that is linked from the home folder", "home", home)
	return r.Filter(func(info skills.Info) bool { return !atHome(info) })
}

// homeWithinProject returns the home folder if it lies below the project's root, and otherwise "".
func homeWithinProject() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	home, err = filepath.EvalSymlinks(home)
	if err != nil {
		return ""
	}
	here, err := filepath.Abs(".")
	if err != nil {
		return ""
	}
	lineage := roots.Lineage(filepath.ToSlash(here))
	project := filepath.FromSlash(lineage[len(lineage)-1])
	if !isBelow(project, home) {
		return ""
	}
	return home
}

func isBelow(dir, path string) bool {
	const separator = string(filepath.Separator)
	return strings.HasPrefix(path, strings.TrimSuffix(dir, separator)+separator)
}
