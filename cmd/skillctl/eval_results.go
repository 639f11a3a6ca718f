package main

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/eval"
	"github.com/skills/skills/internal/core/text"
)

// A rateFlag is the least pass rate that will do, from 0 to 1.
type rateFlag float64

func (r *rateFlag) String() string { return fmt.Sprint(float64(*r)) }
func (r *rateFlag) Type() string   { return "rate" }

func (r *rateFlag) Set(s string) error {
	if number, isPercent := strings.CutSuffix(s, "%"); isPercent {
		s = number + "e-2" // a division could land just above the rate that was meant
	}
	rate, err := strconv.ParseFloat(s, 64)
	inRange := rate >= 0 && rate <= 1
	if err != nil || !inRange {
		return errors.New("a rate is from 0 to 1, such as 0.8, or a percentage, such as 80%")
	}
	*r = rateFlag(rate)
	return nil
}

func (r *rateFlag) check(rate float64) error {
	if rate < float64(*r) {
		return fmt.Errorf("the pass rate of %.4g%% is under --min-pass %.4g%%", 100*rate, 100*float64(*r))
	}
	return nil
}

func writeAnswers(page *screen.Page, results []eval.Result) {
	labels := map[eval.Side]string{eval.Current: "with", eval.NoSkill: "without", eval.Earlier: "earlier"}
	table := screen.Table{Titles: []string{"EVAL", "SKILL", "RUN", "PASSED", "PROMPT"}, Last: screen.Cut}
	for _, r := range results {
		passed := fmt.Sprintf("%d of %d", r.Summary.Passed, r.Summary.Total)
		table.Row(fmt.Sprint(r.Case.ID), labels[r.Side()], fmt.Sprint(r.Run), passed, text.Line(r.Case.Prompt))
	}
	page.Table(&table)
}

// writeTriggers puts the failed queries last, where the eye lands.
func writeTriggers(page *screen.Page, report eval.TriggerReport) {
	table := screen.Table{Titles: []string{"RESULT", "WANTED", "CHOSEN", "QUERY"}, Last: screen.Cut}
	rows := func(label screen.Span, pass bool) {
		for _, r := range report.Results {
			if r.Pass == pass {
				chosen := screen.Plain("%d of %d", r.Triggers, r.Runs)
				table.StyledRow(label, screen.Plain("%t", r.ShouldTrigger), chosen, screen.Plain("%s", text.Line(r.Query.Query)))
			}
		}
	}
	rows(screen.Green.Of("ok"), true)
	rows(screen.Red.Of("FAIL"), false)
	page.Table(&table)
	page.Blank()
	page.Text("%d of %d passed (%.0f%%)", report.Summary.Passed, report.Summary.Total, 100*report.Summary.PassRate)
}

func writeComparison(page *screen.Page, c eval.Comparison) {
	writeFlagged(page, c)
	table := screen.Table{Last: screen.Wrap}
	for _, rate := range []eval.Rate{c.Skill, c.Baseline} {
		if rate.Runs > 0 {
			table.Row(rate.Side.String(), fmt.Sprintf("%.0f%%", 100*rate.PassRate))
		}
	}
	difference := "unknown: no case finished on both sides"
	if d := c.Difference; d != nil {
		difference = fmt.Sprintf("%+d points (95%% interval %+d to %+d, over %s): %s",
			points(d.Mean), points(d.Low), points(d.High), counted(d.Cases, "case"), judge(d.Low, d.High))
	}
	table.Row("difference", difference)
	page.Blank()
	page.Table(&table)
}

func writeFlagged(page *screen.Page, c eval.Comparison) {
	if len(c.Flagged) == 0 {
		return
	}
	table := screen.Table{Indent: 2, Last: screen.Wrap}
	for _, check := range c.Flagged {
		verdict := "always failed"
		if check.Passed {
			verdict = "always passed"
		}
		table.Row(fmt.Sprint("eval ", check.CaseID), verdict, text.Line(check.Text))
	}
	page.Blank()
	page.Text("These checks did not tell the two sides apart:")
	page.Table(&table)
}

// judge says what the interval of a difference shows.
func judge(low, high float64) string {
	switch {
	case low > 0:
		return "better"
	case high < 0:
		return "worse"
	}
	return "this may be chance"
}

func points(share float64) int { return int(math.Round(100 * share)) }
