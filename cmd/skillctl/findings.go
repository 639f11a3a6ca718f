package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
)

// A verdict is what lint or validate found in all of its arguments.
type verdict struct {
	checked  int
	findings []skills.Diagnostic
	silenced int // by comments
	known    int // to the baseline
}

// findingsOutput holds the flags that say how a verdict is shown, and when it is a failure.
type findingsOutput struct {
	format, failOn string
	notes          bool
}

func (o *findingsOutput) addFlags(cmd *cobra.Command) {
	o.failOn = "error"
	cmd.Flags().StringVar(&o.format, "format", "text", "the output's `FORMAT`: text, json, sarif, or github for annotations in a workflow")
}

func (o *findingsOutput) checkFlags() error {
	if !slices.Contains([]string{"text", "json", "sarif", "github"}, o.format) {
		return fmt.Errorf("unknown format %q: use text, json, sarif or github", o.format)
	}
	if o.failOn != "error" && o.failOn != "warning" {
		return fmt.Errorf("unknown level %q for --fail-on: use error or warning", o.failOn)
	}
	return nil
}

// print writes the findings and a summary, which is the error if the check failed.
func (o *findingsOutput) print(a *app, cmd *cobra.Command, v verdict) error {
	here, _ := filepath.Abs(".")
	here, _ = filepath.EvalSymlinks(here) // on a failure, paths stay absolute
	shown := []skills.Diagnostic{}
	totals := map[skills.Severity]int{}
	for _, d := range v.findings {
		totals[d.Severity]++
		if d.Severity == skills.SeverityInfo && !o.notes {
			continue
		}
		if rel, err := filepath.Rel(here, d.Path); err == nil && filepath.IsLocal(rel) {
			d.Path = rel
		}
		shown = append(shown, d)
	}
	if err := o.write(a, cmd, shown); err != nil {
		return err
	}

	summary := o.summary(v, totals)
	failsOnWarning := o.failOn == "warning" && totals[skills.SeverityWarning] > 0
	if totals[skills.SeverityError] > 0 || failsOnWarning {
		return errors.New(summary)
	}
	say(cmd, "%s", summary)
	return nil
}

func (o *findingsOutput) write(a *app, cmd *cobra.Command, findings []skills.Diagnostic) error {
	switch o.format {
	case "sarif":
		return printJSON(cmd, sarifOf(findings))
	case "github":
		return a.print(cmd, findings, func(page *screen.Page) { writeAnnotations(page, findings) })
	case "json":
		return printJSON(cmd, findings)
	}
	return a.print(cmd, findings, func(page *screen.Page) {
		writeBySkill(page, findings)
		writeRuleTotals(page, findings)
	})
}

func (o *findingsOutput) summary(v verdict, totals map[skills.Severity]int) string {
	s := fmt.Sprintf("%d checked: %s, %s", v.checked, counted(totals[skills.SeverityError], "error"), counted(totals[skills.SeverityWarning], "warning"))
	if notes := totals[skills.SeverityInfo]; notes > 0 {
		s += ", " + counted(notes, "note")
		if !o.notes {
			s += " (see --notes)"
		}
	}
	if v.silenced > 0 {
		s += fmt.Sprintf("; %d silenced by comments", v.silenced)
	}
	if v.known > 0 {
		s += fmt.Sprintf("; %d in the baseline", v.known)
	}
	return s
}

// levelName returns a severity as a config file and SARIF both spell it.
func levelName(severity skills.Severity) string {
	if severity == skills.SeverityInfo {
		return "note"
	}
	return string(severity)
}

// writeBySkill leaves each path at the start of its line, where editors look for it.
func writeBySkill(page *screen.Page, findings []skills.Diagnostic) {
	var headings []string
	groups := map[string][]skills.Diagnostic{}
	for _, d := range findings {
		heading := skillHeading(d)
		if groups[heading] == nil {
			headings = append(headings, heading)
		}
		groups[heading] = append(groups[heading], d)
	}
	for _, heading := range headings {
		page.Line(screen.Bold.Of("== " + text.Line(heading)))
		for _, d := range groups[heading] {
			writeLintFinding(page, "", d)
		}
		page.Blank()
	}
}

// writeLintFinding is writeFinding with lint's names for the levels.
func writeLintFinding(page *screen.Page, indent string, d skills.Diagnostic) {
	d.Severity = skills.Severity(levelName(d.Severity))
	writeFinding(page, indent, d)
}

// writeFinding adds the line of [skills.Diagnostic.String]. On a terminal it has colour, and the fix starts a row.
func writeFinding(page *screen.Page, indent string, d skills.Diagnostic) {
	if !page.IsTerminal() {
		page.Text("%s%s", indent, d)
		return
	}
	spans := []screen.Span{screen.Plain("%s", indent)}
	where := text.Line(d.Path)
	if d.Line > 0 {
		where += fmt.Sprint(":", d.Line)
	}
	if where != "" {
		// A stranger chooses a file's name, so one that would reach the margin is wrapped at its spaces.
		fits := len(indent+where+":") <= page.Width()
		spans = append(spans, screen.Span{Text: where + ":", Whole: fits}, screen.Plain(" "))
	}
	spans = append(spans, severitySpan(d.Severity), screen.Plain(": %s ", text.Line(d.Message)), screen.Faint.Of("["+d.Code+"]"))
	page.Line(spans...)
	if d.Fix != "" {
		page.Text("%s  %s", indent, text.Line(d.Fix))
	}
}

func severitySpan(severity skills.Severity) screen.Span {
	switch severity {
	case skills.SeverityError:
		return screen.Red.Of(string(severity))
	case skills.SeverityWarning:
		return screen.Yellow.Of(string(severity))
	}
	return screen.Cyan.Of(string(severity))
}

func skillHeading(d skills.Diagnostic) string {
	if d.Skill != "" {
		return d.Skill
	}
	if walk.IsSkillFile(filepath.Base(d.Path)) {
		return filepath.Dir(d.Path)
	}
	return "other files"
}

func writeRuleTotals(page *screen.Page, findings []skills.Diagnostic) {
	totals := map[string]int{}
	for _, d := range findings {
		totals[d.Code]++
	}
	commonestFirst := func(a, b string) int { return cmp.Or(totals[b]-totals[a], cmp.Compare(a, b)) }
	for _, code := range slices.SortedFunc(maps.Keys(totals), commonestFirst) {
		page.Text("%5d %s", totals[code], code)
	}
}

// writeAnnotations writes each finding as a GitHub Actions workflow command.
func writeAnnotations(page *screen.Page, findings []skills.Diagnostic) {
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer(":", "%3A", ",", "%2C")
	for _, d := range findings {
		command := string(d.Severity)
		if d.Severity == skills.SeverityInfo {
			command = "notice"
		}
		file := property.Replace(data.Replace(filepath.ToSlash(d.Path)))
		page.Data(fmt.Sprintf("::%s file=%s,line=%d,title=%s::%s\n", command, file, max(d.Line, 1), d.Code, data.Replace(strings.TrimSuffix(d.Message, ".")+". "+d.Fix)))
	}
}
