package eval

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/skills/skills/internal/core/text"
)

// What keeps a large page usable. Lengths are in characters.
const (
	maxAnswerShown  = 20_000
	minAnswerShown  = 200
	allAnswersShown = 8_000_000
	maxOpenCases    = 5
)

// A reportPage is a [Report], arranged for the template.
type reportPage struct {
	Report
	Comparison Comparison
	Rates      []rateBar
	Cases      []caseView
	// TriggerRates and TriggerDifference compare two descriptions.
	TriggerRates      []rateBar
	TriggerDifference *Difference
	Best              int // the index of the best description's attempt
}

// A rateBar is one bar of a chart.
type rateBar struct {
	Label, Detail string
	Rate          float64
	Baseline      bool
	Missing       bool // nothing was graded, which is not a rate of 0
}

// A caseView is a case with its answers: a row for each run, and in it a column for each side.
type caseView struct {
	Case
	Title, Scores string
	Runs          [][]answerView
	Open          bool
	standing      standing
}

// A standing is how a case went. Cases are shown in this order.
type standing int

const (
	gotWorse standing = iota
	lacksResult
	failsCheck
	passesAll
)

// Worse reports whether the skill did worse than its baseline.
func (c caseView) Worse() bool { return c.standing == gotWorse }

// An answerView is one answer. It has no grades if its call did not finish.
type answerView struct {
	Result
	Label string
	Shown string
	Cut   bool
}

func newReportPage(r Report) reportPage {
	page := reportPage{Report: r, Comparison: Compare(r.Results)}
	page.Best = slices.IndexFunc(r.Optimization.Attempts, func(a Attempt) bool {
		return a.Train.Description == r.Optimization.Best
	})
	if r.EarlierTriggers != nil {
		earlier := triggerBar(sideHeading(Earlier), r.EarlierTriggers.Summary)
		earlier.Baseline = true
		page.TriggerRates = []rateBar{triggerBar(sideHeading(Current), r.Triggers.Summary), earlier}
		page.TriggerDifference = CompareTriggers(r.Triggers, *r.EarlierTriggers).Difference
	}
	if len(r.Results) == 0 {
		return page
	}
	if page.Comparison.Baseline.Runs == 0 {
		page.Comparison.Baseline.Side = unknownBaseline
	}
	page.Rates = []rateBar{barOf(page.Comparison.Skill), barOf(page.Comparison.Baseline)}
	page.Cases = caseViews(r, page.Comparison.Baseline.Side)
	return page
}

func barOf(r Rate) rateBar {
	return rateBar{
		Label:    sideHeading(r.Side),
		Detail:   countOf(r.Runs, "graded answer"),
		Rate:     r.PassRate,
		Baseline: r.Side != Current,
		Missing:  r.Runs == 0,
	}
}

// unknownBaseline is a baseline of which no run finished. The results do not say which kind it was.
const unknownBaseline Side = ""

func sideHeading(s Side) string {
	if s == unknownBaseline {
		return "Baseline"
	}
	name := s.String()
	return strings.ToUpper(name[:1]) + name[1:]
}

func caseViews(r Report, baseline Side) []caseView {
	cases := map[int]Case{}
	if r.Suite != nil {
		for _, c := range r.Suite.Cases {
			cases[c.ID] = c
		}
	}
	layout := caseLayout{baseline: baseline, runs: 1, room: answerRoom(r.Results)}
	results := map[int][]Result{}
	for _, result := range r.Results {
		cases[result.Case.ID] = result.Case
		results[result.Case.ID] = append(results[result.Case.ID], result)
		layout.runs = max(layout.runs, result.Run)
	}

	var views []caseView
	for _, id := range slices.Sorted(maps.Keys(cases)) {
		views = append(views, layout.view(cases[id], results[id]))
	}
	slices.SortStableFunc(views, func(a, b caseView) int { return cmp.Compare(a.standing, b.standing) })
	for i := range min(len(views), maxOpenCases) {
		views[i].Open = true
	}
	return views
}

// answerRoom returns how much of one answer to show. It halves the room
// until all fit, so short answers stay whole beside a few long ones.
func answerRoom(results []Result) int {
	for room := maxAnswerShown; room > minAnswerShown; room /= 2 {
		total := 0
		for _, r := range results {
			total += min(utf8.RuneCountInString(r.Answer), room)
		}
		if total <= allAnswersShown {
			return room
		}
	}
	return minAnswerShown
}

// A caseLayout is what the cases of one page have in common.
type caseLayout struct {
	baseline Side
	runs     int
	room     int // for one answer
}

func (l caseLayout) view(c Case, results []Result) caseView {
	view := caseView{Case: c, Title: text.Clip(text.Line(cmp.Or(c.Name, c.Prompt)), 80)}
	for run := 1; run <= l.runs; run++ {
		view.Runs = append(view.Runs, []answerView{l.answer(results, Current, run), l.answer(results, l.baseline, run)})
	}
	ours := checksOf(results, Current)
	theirs := checksOf(results, l.baseline)
	view.Scores = scoreText(Current, ours) + " · " + scoreText(l.baseline, theirs)
	switch {
	case ours.Total > 0 && ours.PassRate < theirs.PassRate:
		view.standing = gotWorse
	case len(results) < 2*l.runs:
		view.standing = lacksResult
	case ours.Failed > 0:
		view.standing = failsCheck
	default:
		view.standing = passesAll
	}
	return view
}

func (l caseLayout) answer(results []Result, side Side, run int) answerView {
	view := answerView{Label: sideHeading(side)}
	if l.runs > 1 {
		view.Label += fmt.Sprint(", run ", run)
	}
	at := slices.IndexFunc(results, func(r Result) bool { return r.Side() == side && max(r.Run, 1) == run })
	if at < 0 {
		return view
	}
	view.Result = results[at]
	view.Shown = text.Clip(view.Answer, l.room)
	view.Cut = view.Shown != view.Answer
	return view
}

func scoreText(side Side, s Summary) string {
	if s.Total == 0 {
		return sideHeading(side) + ": no result"
	}
	return fmt.Sprintf("%s: %d of %d", sideHeading(side), s.Passed, s.Total)
}
