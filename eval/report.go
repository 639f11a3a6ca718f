package eval

import (
	"bufio"
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/skills/skills/internal/core/text"
)

// A Report is what [WriteReport] shows. A part that is left empty is left off the page.
type Report struct {
	Skill        string        // its name
	Results      []Result      // from [Run]
	Suite        *Suite        // optional; with it, cases that have no result are shown too
	Triggers     TriggerReport // from [Triggers]
	Optimization Optimization  // from [Optimize]
	Err          error         // what the evaluation returned, if a call failed or it was interrupted

	// EarlierTriggers, if not nil, is an earlier version's report on the same queries. Triggers is compared with it.
	EarlierTriggers *TriggerReport
}

// WriteReport writes r as one HTML page, which has no script and makes no request.
// What a model or a skill wrote is shown as text. Of a long answer it shows the
// first 20,000 characters, or fewer if the answers together would pass 8 million.
func WriteReport(w io.Writer, r Report) error {
	buffered := bufio.NewWriter(w)
	if err := reportTemplate().Execute(buffered, newReportPage(r)); err != nil {
		return fmt.Errorf("eval: writing the report: %w", err)
	}
	if err := buffered.Flush(); err != nil {
		return fmt.Errorf("eval: writing the report: %w", err)
	}
	return nil
}

var (
	//go:embed report.tmpl
	reportHTML string
	//go:embed report.css
	reportCSS string
)

var reportTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("report").Funcs(template.FuncMap{
		"style": func() template.CSS { return template.CSS(reportCSS) },
		// Escaping leaves the characters that reorder text, and a browser would hide other controls.
		"plain":       text.Terminal,
		"percent":     percentOf,
		"points":      pointsOf,
		"place":       func(difference float64) string { return fmt.Sprintf("%.1f%%", 50+50*difference) },
		"count":       countOf,
		"triggerRate": triggerBar,
		"failedFirst": failedFirst,
	}).Parse(reportHTML))
})

// percentOf writes a rate. Only all and none are 100% and 0%, however many cases there are.
func percentOf(rate float64) string {
	percent := math.Round(100 * rate)
	if rate > 0 && rate < 1 {
		percent = min(max(percent, 1), 99)
	}
	return fmt.Sprintf("%.0f%%", percent)
}

// pointsOf writes a difference of rates in percentage points, with its sign.
func pointsOf(difference float64) string {
	points := math.Round(1000*difference) / 10
	if points == 0 {
		return "0"
	}
	return strings.Replace(fmt.Sprintf("%+g", points), "-", "−", 1)
}

func countOf(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprint(n, " ", noun, "s")
}

func triggerBar(label string, s Summary) rateBar {
	return rateBar{Label: label, Detail: fmt.Sprint(s.Passed, " of ", s.Total), Rate: s.PassRate, Missing: s.Total == 0}
}

func failedFirst(results []TriggerResult) []TriggerResult {
	var failed, passed []TriggerResult
	for _, r := range results {
		if r.Pass {
			passed = append(passed, r)
		} else {
			failed = append(failed, r)
		}
	}
	return slices.Concat(failed, passed)
}
