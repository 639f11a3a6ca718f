package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/support/local"
)

// named returns the roots that the flags name, or nil.
func (a *app) named() (roots []skills.Root) {
	for _, dir := range a.roots {
		roots = append(roots, skills.Dir(dir))
	}
	for _, dir := range a.plugins {
		roots = append(roots, skills.Plugin(dir))
	}
	return append(roots, a.remotes.roots...)
}

// checkNamed fails for a missing root. The library waits for one to appear; here it is a typing mistake.
func (a *app) checkNamed() error {
	for _, dir := range slices.Concat(a.roots, a.plugins) {
		if _, err := os.Stat(dir); err != nil {
			return err
		}
	}
	return nil
}

// registry loads the skills that the flags name.
func (a *app) registry(cmd *cobra.Command, opts skills.Options) (*skills.Registry, error) {
	opts.Roots = append(opts.Roots, a.named()...)
	if opts.Roots == nil {
		opts.Roots = skills.StandardRoots(".")
	}
	r, err := load(cmd, opts)
	return r, a.remotes.explain(err)
}

func load(cmd *cobra.Command, opts skills.Options) (*skills.Registry, error) {
	showProgress(cmd, "loading skills")
	defer endProgress(cmd)
	return skills.New(cmd.Context(), opts)
}

// using makes a command's function out of one that needs the registry.
func (a *app) using(run func(cmd *cobra.Command, r *skills.Registry, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := a.checkNamed(); err != nil {
			return err
		}
		r, err := a.registry(cmd, skills.Options{})
		if err != nil {
			return err
		}
		return run(cmd, r, args)
	}
}

// openFolder opens the one skill in dir.
func (a *app) openFolder(cmd *cobra.Command, dir string) (*skills.Skill, error) {
	skill, err := local.Open(cmd.Context(), dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return skill, err
	}
	if hint := a.pointToFolder(cmd, dir); hint != "" {
		return nil, errors.New(hint)
	}
	return nil, err
}

// pointToFolder says which folder is meant, if a command that takes one was given
// a skill's name, as other commands are. It returns "" if no skill has that name.
func (a *app) pointToFolder(cmd *cobra.Command, name string) string {
	r, err := a.registry(cmd, skills.Options{})
	if err != nil {
		return ""
	}
	for _, info := range r.List() {
		if info.Name == name && info.Dir != "" {
			return fmt.Sprintf("%s takes a folder, and the skill %s is in %s", cmd.Name(), name, info.Dir)
		}
	}
	return ""
}

// completeName completes a command's first argument with the names of skills.
func (a *app) completeName(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if err := a.remotes.open(cmd); err != nil { // cobra runs no hook of the command that it completes
		return nil, cobra.ShellCompDirectiveError
	}
	r, err := a.registry(cmd, skills.Options{})
	if err != nil {
		return nil, cobra.ShellCompDirectiveError
	}
	var names []cobra.Completion
	for _, info := range r.List() {
		// Some of cobra's shell scripts evaluate what they are offered.
		if strings.HasPrefix(info.Name, prefix) && !strings.ContainsAny(info.Name, "$`\\\"';&|<>(){}*?[]!") {
			names = append(names, info.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func countErrors(diagnostics []skills.Diagnostic) (n int) {
	for _, d := range diagnostics {
		if d.Severity == skills.SeverityError {
			n++
		}
	}
	return n
}

// pointToDoctor says so if something did not load, or if there is no skill.
func pointToDoctor(cmd *cobra.Command, r *skills.Registry) {
	if n := countErrors(r.Diagnostics()); n > 0 {
		say(cmd, "%d could not be loaded; skillctl doctor says why", n)
		return
	}
	if len(r.List()) == 0 {
		say(cmd, "no skills found; skillctl doctor shows where it looked")
	}
}
