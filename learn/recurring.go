package learn

import (
	"context"
	"slices"
	"strings"

	"github.com/skills/skills/internal/support/alike"
	"github.com/skills/skills/store"
)

// A record is fresh until a reflection has dealt with it, by filing a proposal or
// by hearing from the model that there is nothing to keep. Only fresh records
// count towards a task's recurrence. That one rule keeps a task from coming back
// while its proposal waits, after it is approved, and after it is rejected.

// maxEvidence is how many records of a task the model and the reviewer are shown.
const maxEvidence = 10

// A Recurring is a task that keeps coming back.
type Recurring struct {
	// Records are all that have such a task, in the order of writing.
	Records []Record `json:"records"`
	// Fresh has the IDs of those that no reflection has dealt with.
	Fresh []string `json:"fresh"`
}

// Recurring returns the tasks that have at least so many fresh records, those with
// the most first. times is 3 if it is not positive. Tasks are compared by their
// words, with no model. It is what [Journal.Reflect] would take up, and changes nothing.
func (j *Journal) Recurring(ctx context.Context, times int) ([]Recurring, error) {
	if times <= 0 {
		times = defaultTimes
	}
	var all contents
	if err := all.catchUp(ctx, j); err != nil {
		return nil, err
	}
	texts := make([]string, len(all.records))
	for i, r := range all.records {
		texts[i] = r.Task
	}
	groups, err := alike.Groups(ctx, texts, times)
	if err != nil {
		return nil, err
	}

	var tasks []Recurring
	for _, group := range groups {
		var task Recurring
		for _, i := range group {
			r := all.records[i]
			task.Records = append(task.Records, r)
			if !all.considered[r.ID] {
				task.Fresh = append(task.Fresh, r.ID)
			}
		}
		if len(task.Fresh) >= times {
			tasks = append(tasks, task)
		}
	}
	slices.SortStableFunc(tasks, func(a, b Recurring) int { return len(b.Fresh) - len(a.Fresh) })
	return tasks, nil
}

// markConsidered notes that a task's records are no longer fresh.
func (j *Journal) markConsidered(ctx context.Context, task Recurring) error {
	mark := taskLine{versioned: versioned{format}, Considered: task.Fresh}
	return j.folder.writing(ctx, func() error { return j.addTask(mark) })
}

func (task Recurring) newest() Record { return task.Records[len(task.Records)-1] }

// shown returns the records that stand for the task: its newest.
func (task Recurring) shown() []Record {
	return task.Records[max(0, len(task.Records)-maxEvidence):]
}

// has reports whether any of the IDs is that of one of its records.
func (task Recurring) has(ids []string) bool {
	return slices.ContainsFunc(task.Records, func(r Record) bool { return slices.Contains(ids, r.ID) })
}

func (task Recurring) evidence() []store.Evidence {
	var all []store.Evidence
	for _, r := range task.shown() {
		lines := []string{"Task: " + r.Task}
		if r.Worked != "" {
			lines = append(lines, "Worked: "+r.Worked)
		}
		if r.Failed != "" {
			lines = append(lines, "Failed: "+r.Failed)
		}
		if len(r.Skills) > 0 {
			lines = append(lines, "Skills loaded: "+r.skillList())
		}
		all = append(all, store.Evidence{ID: r.ID, Time: r.Time, Text: strings.Join(lines, "\n")})
	}
	return all
}
