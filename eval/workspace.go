package eval

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/skills/skills/internal/support/atomicfile"
	"github.com/skills/skills/internal/support/spec"
)

// A workspace is the folder of one [Run]. Whatever the dialect, it has what
// skill-creator's aggregate_benchmark.py and generate_review.py read.
type workspace struct {
	dir         string
	dialect     Dialect
	runs        int
	twoVersions bool
}

// The files of one run.
type (
	caseMetadata struct {
		ID     int      `json:"eval_id"`
		Name   string   `json:"eval_name"`
		Prompt string   `json:"prompt"`
		Checks []string `json:"assertions"`
	}
	timingFile struct {
		Tokens       int     `json:"total_tokens"`
		Milliseconds int64   `json:"duration_ms"`
		Seconds      float64 `json:"total_duration_seconds"`
	}
	// It has no time: an aggregator that finds one here skips timing.json, and so the tokens.
	gradingFile struct {
		Assertions   []Grade `json:"assertion_results,omitempty"`
		Expectations []Grade `json:"expectations"`
		Summary      Summary `json:"summary"`
	}
)

// configuration returns the name of a side's folder. The aggregator subtracts the second
// name in alphabetical order from the first, so with_skill cannot go with old_skill.
func (w workspace) configuration(side Side) string {
	switch {
	case side == Earlier:
		return "old_skill"
	case side == NoSkill:
		return "without_skill"
	case w.twoVersions:
		return "new_skill"
	default:
		return "with_skill"
	}
}

func (w workspace) caseFolder(c Case) string {
	name := fmt.Sprint("eval-", c.ID)
	if w.dialect == Assertions && c.Name != "" {
		name += "-" + spec.Slug(c.Name)
	}
	return filepath.Join(w.dir, name)
}

// folder returns where a run's files are kept.
func (w workspace) folder(r Result) string {
	return filepath.Join(w.caseFolder(r.Case), w.configuration(r.Side()), fmt.Sprint("run-", r.Run))
}

// keep moves a run from its scratch folder to its place, and writes as much of r as there is.
func (w workspace) keep(r Result, scratch string) error {
	folder := w.folder(r)
	if err := os.MkdirAll(filepath.Dir(folder), 0o755); err != nil {
		return err
	}
	if err := atomicfile.Rename(scratch, folder); err != nil {
		return err
	}
	err := errors.Join(w.writeCase(r), writeAnswer(filepath.Join(folder, "outputs"), r.Answer), w.writeScores(folder, r))
	if w.dialect == Assertions && w.runs == 1 { // agentskills.io has no folder for a run
		err = errors.Join(err, w.writeScores(filepath.Dir(folder), r))
	}
	return err
}

// writeCase writes eval_metadata.json twice. The viewer looks for it beside a run, and the aggregator in the case's folder.
func (w workspace) writeCase(r Result) error {
	const name = "eval_metadata.json"
	about := caseMetadata{ID: r.Case.ID, Name: r.Case.Name, Prompt: r.Case.Prompt, Checks: r.Case.Checks}
	err := atomicfile.WriteJSON(filepath.Join(w.folder(r), name), about)
	if err != nil || r.Run > 1 {
		return err
	}
	return atomicfile.WriteJSON(filepath.Join(w.caseFolder(r.Case), name), about)
}

// writeAnswer puts the answer among the files that the model made, and replaces none of them.
func writeAnswer(outputs, answer string) error {
	if answer == "" {
		return nil
	}
	path := filepath.Join(outputs, "response.md")
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			return atomicfile.WriteBytes(path, []byte(answer))
		}
		path = filepath.Join(outputs, fmt.Sprintf("response-%d.md", n))
	}
}

// writeScores writes timing.json if the model answered, and grading.json if that was graded.
func (w workspace) writeScores(folder string, r Result) error {
	if r.Tokens == 0 {
		return nil
	}
	timing := timingFile{Tokens: r.Tokens, Milliseconds: r.Duration.Milliseconds(), Seconds: round(r.Duration.Seconds())}
	err := atomicfile.WriteJSON(filepath.Join(folder, "timing.json"), timing)
	if err != nil || r.Grades == nil {
		return err
	}
	grading := gradingFile{Expectations: r.Grades, Summary: r.Summary}
	if w.dialect == Assertions {
		grading.Assertions = r.Grades
	}
	return atomicfile.WriteJSON(filepath.Join(folder, "grading.json"), grading)
}
