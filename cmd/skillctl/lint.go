package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/support/atomicfile"
	"github.com/skills/skills/internal/support/local"
	"github.com/skills/skills/lint"
)

// checker returns a command that prints what check finds in each of its arguments.
func (a *app) checker(use, short string, check func(cmd *cobra.Command, dir string) (n int, findings []skills.Diagnostic, err error)) *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use: use + " DIR...", Short: short, Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			a.json = a.json || format == "json"
			if !slices.Contains([]string{"text", "json", "github"}, format) {
				return fmt.Errorf("unknown format %q: use text, json or github", format)
			}
			all, total := []skills.Diagnostic{}, 0
			for _, dir := range dirs {
				n, findings, err := check(cmd, dir)
				if err != nil {
					findings = []skills.Diagnostic{{Path: dir, Severity: skills.SeverityError, Code: "not-loaded", Message: err.Error(), Fix: "Check the path and the flags."}}
				}
				all = append(all, findings...)
				total += n
			}
			here, _ := filepath.Abs(".")
			here, _ = filepath.EvalSymlinks(here) // on a failure, paths stay absolute
			for i, d := range all {
				if rel, err := filepath.Rel(here, d.Path); err == nil && filepath.IsLocal(rel) {
					all[i].Path = rel
				}
			}
			err := a.print(cmd, all, func(w io.Writer) {
				for _, d := range all {
					if format == "github" {
						fmt.Fprintln(w, annotation(d))
					} else {
						fmt.Fprintln(w, d)
					}
				}
			})
			failed := countErrors(all)
			summary := fmt.Sprintf("%d checked: %d errors, %d warnings", total, failed, len(all)-failed)
			if err == nil && failed > 0 {
				return fmt.Errorf("%s", summary)
			}
			say(cmd, "%s", summary)
			return err
		},
	}
	cmd.Flags().StringVar(&format, "format", "text", "text, json, or github for annotations in a workflow")
	return cmd
}

// annotation returns d as a GitHub Actions workflow command.
func annotation(d skills.Diagnostic) string {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	file := strings.NewReplacer(":", "%3A", ",", "%2C").Replace(data.Replace(filepath.ToSlash(d.Path)))
	return fmt.Sprintf("::%s file=%s,line=%d,title=%s::%s", d.Severity, file, max(d.Line, 1), d.Code, data.Replace(d.Message+". "+d.Fix))
}

func (a *app) validate() *cobra.Command {
	return a.checker("validate", "Check skills against the specification alone", func(_ *cobra.Command, dir string) (int, []skills.Diagnostic, error) {
		findings, err := lint.Validate(dir)
		return 1, findings, err
	})
}

func (a *app) lint() *cobra.Command {
	var opts lint.Options
	var fix bool
	cmd := a.checker("lint", "Check a skill, or a tree of them, against authoring practice", func(cmd *cobra.Command, dir string) (int, []skills.Diagnostic, error) {
		if fix {
			if err := fixHeaders(cmd, dir); err != nil {
				return 0, nil, err
			}
		}
		report, err := lint.Check(cmd.Context(), dir, opts)
		return len(report.Skills), report.Findings, err
	})
	cmd.Long = cmd.Short + ".\n\nRules:"
	for _, r := range lint.Rules() {
		cmd.Long += fmt.Sprintf("\n  %-24s %s", r.Code, r.Severity)
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "first rewrite damaged headers as valid YAML with the same meaning")
	cmd.Flags().StringSliceVar(&opts.Disable, "disable", nil, "leave out the rules with these `CODES`")
	cmd.Flags().StringVar((*string)(&opts.Target), "target", "", "also say what would break in "+targetUsage)
	return cmd
}

func fixHeaders(cmd *cobra.Command, dir string) error {
	tree, err := local.Load(cmd.Context(), dir)
	if err != nil {
		return err
	}
	for _, info := range tree.Skills {
		if tree.Withholds(info) { // the check that follows says so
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
	say(cmd, "fixed %s", info.Location)
	return nil
}
