package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/support/atomicfile"
	"github.com/skills/skills/internal/support/local"
	"github.com/skills/skills/lint"
)

func (a *app) validate() *cobra.Command {
	var out findingsOutput
	cmd := &cobra.Command{
		Use: "validate DIR...", Short: "Check a skill, or a tree of them, against the specification alone", Args: takes(1, many),
		PreRunE: func(*cobra.Command, []string) error { return out.checkFlags() },
		RunE: func(cmd *cobra.Command, dirs []string) error {
			var all verdict
			for _, dir := range dirs {
				showProgress(cmd, "validating %s", dir)
				checked, findings, err := lint.ValidateTree(cmd.Context(), dir)
				if isInterrupted(cmd) {
					return context.Canceled
				}
				if err != nil {
					findings = append(findings, a.notChecked(cmd, dir, err))
				}
				all.checked += checked
				all.findings = append(all.findings, findings...)
			}
			return out.print(a, cmd, all)
		},
	}
	out.addFlags(cmd)
	return cmd
}

// notChecked is the finding for an argument that could not be checked at all.
func (a *app) notChecked(cmd *cobra.Command, dir string, err error) skills.Diagnostic {
	// A finding starts with its path and severity, so the error's own labels would only pile up.
	message := plainWords(err)
	for _, label := range []string{"lint", skills.ErrNotFound.Error(), dir} {
		message = strings.TrimPrefix(message, label+": ")
	}
	fix := "Check the path."
	if errors.Is(err, fs.ErrNotExist) {
		fix = cmp.Or(a.pointToFolder(cmd, dir), fix)
	}
	return skills.Diagnostic{Path: dir, Severity: skills.SeverityError, Code: "not-loaded", Message: message, Fix: fix}
}

// A linter holds the flags that say what lint looks for.
type linter struct {
	*app
	opts                    lint.Options
	fix, noConfig           bool
	config                  string
	baseline, writeBaseline string
}

func (a *app) lint() *cobra.Command {
	l := &linter{app: a}
	var out findingsOutput
	cmd := &cobra.Command{
		Use: "lint DIR...", Short: "Check a skill, or a tree of them, against authoring practice", Args: takes(1, many),
		PreRunE: func(*cobra.Command, []string) error { return errors.Join(out.checkFlags(), l.checkFlags()) },
		RunE: func(cmd *cobra.Command, dirs []string) error {
			all, err := l.run(cmd, dirs)
			if err != nil {
				return err
			}
			return out.print(a, cmd, all)
		},
	}
	cmd.Long = cmd.Short + ".\n\nRules:"
	for _, r := range lint.Rules() {
		cmd.Long += fmt.Sprintf("\n  %-24s %s", r.Code, levelName(r.Severity))
	}
	out.addFlags(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&out.notes, "notes", false, "show notes too, which are otherwise only counted")
	flags.StringVar(&out.failOn, "fail-on", "error", "fail for a finding of this `LEVEL` or worse: error or warning")
	flags.BoolVar(&l.fix, "fix", false, "first rewrite damaged headers as valid YAML with the same meaning")
	flags.StringSliceVar(&l.opts.Disable, "disable", nil, "leave out the rules with these `CODES`")
	flags.StringVar((*string)(&l.opts.Target), "target", "", "also say what would break in a `PRODUCT`: "+targetUsage)
	flags.StringVar(&l.config, "config", "", "read `FILE` instead of the nearest "+lint.ConfigName)
	flags.BoolVar(&l.noConfig, "no-config", false, "heed no config file and no silencing comment, as for a stranger's skill")
	flags.StringVar(&l.baseline, "baseline", "", "leave out the known findings in `FILE`")
	flags.StringVar(&l.writeBaseline, "write-baseline", "", "record the errors and warnings in `FILE` as known")
	exclusive(cmd, "config", "no-config")
	exclusive(cmd, "baseline", "write-baseline")
	return cmd
}

func (l *linter) checkFlags() error {
	for _, code := range l.opts.Disable {
		if !slices.ContainsFunc(lint.Rules(), func(r lint.Rule) bool { return r.Code == code }) {
			return fmt.Errorf("there is no rule %q; skillctl lint --help lists them", code)
		}
	}
	return l.opts.Target.Validate()
}

func (l *linter) run(cmd *cobra.Command, dirs []string) (verdict, error) {
	var all verdict
	var failures []skills.Diagnostic // kept apart, so that no setting hides a mistyped path
	for _, dir := range dirs {
		showProgress(cmd, "linting %s", dir)
		config, err := l.configFor(dir)
		if err != nil {
			return verdict{}, err
		}
		err = l.check(cmd, dir, config, &all)
		if isInterrupted(cmd) {
			return verdict{}, context.Canceled
		}
		if err != nil {
			failures = append(failures, l.notChecked(cmd, dir, err))
		}
	}
	if l.writeBaseline != "" {
		if len(failures) > 0 {
			return verdict{}, fmt.Errorf("the baseline was not written: %s: %s", failures[0].Path, failures[0].Message)
		}
		if err := lint.WriteBaseline(l.writeBaseline, all.findings); err != nil {
			return verdict{}, err
		}
		tell(cmd, screen.Plain("wrote "), screen.Whole(l.writeBaseline), screen.Plain(", the baseline of %s", counted(all.checked, "skill")))
	}
	if path := cmp.Or(l.baseline, l.writeBaseline); path != "" {
		baseline, err := lint.ReadBaseline(path)
		if err != nil {
			return verdict{}, err
		}
		fresh := baseline.Apply(all.findings)
		all.known = len(all.findings) - len(fresh)
		all.findings = fresh
	}
	all.findings = append(all.findings, failures...)
	return all, nil
}

func (l *linter) configFor(dir string) (lint.Config, error) {
	switch {
	case l.noConfig:
		return lint.Config{}, nil
	case l.config != "":
		return lint.ReadConfig(l.config)
	}
	return lint.FindConfig(dir)
}

// check adds what it finds in dir to all.
func (l *linter) check(cmd *cobra.Command, dir string, config lint.Config, all *verdict) error {
	if l.fix {
		if err := fixHeaders(cmd, dir, config); err != nil {
			return err
		}
	}
	report, err := lint.Check(cmd.Context(), dir, l.opts)
	if err != nil {
		return err
	}
	for _, info := range report.Skills {
		if !config.Excludes(info.Location) {
			all.checked++
		}
	}
	findings := config.Apply(report.Findings)
	if n := len(report.Findings) - len(findings); n > 0 {
		say(cmd, "%s leaves out %s", config.Path(), counted(n, "finding"))
	}
	if !l.noConfig {
		unsilenced := lint.ApplyComments(findings)
		all.silenced += len(findings) - len(unsilenced)
		findings = unsilenced
	}
	all.findings = append(all.findings, findings...)
	return nil
}

func fixHeaders(cmd *cobra.Command, dir string, config lint.Config) error {
	tree, err := local.Load(cmd.Context(), dir)
	if err != nil {
		return err
	}
	for _, info := range tree.Skills {
		if tree.Withholds(info) { // the check that follows says so
			continue
		}
		if config.Excludes(info.Location) {
			continue
		}
		if err := fixHeader(cmd, info); err != nil {
			return err
		}
	}
	return nil
}

func fixHeader(cmd *cobra.Command, info skills.Info) error {
	data, err := os.ReadFile(info.Location)
	if err != nil {
		return err
	}
	fixed, err := lint.Fix(data, filepath.Base(info.Dir))
	if err != nil {
		say(cmd, "cannot fix %s: %v", info.Location, err)
		return nil
	}
	if bytes.Equal(fixed, data) {
		return nil
	}
	if err := atomicfile.WriteBytes(info.Location, fixed); err != nil {
		return err
	}
	tell(cmd, screen.Plain("fixed "), screen.Whole(info.Location), screen.Plain(": the header of %s is now valid YAML", info.Name))
	return nil
}
