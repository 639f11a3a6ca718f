package learn

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/support/scan"
	"github.com/skills/skills/internal/support/toolargs"
)

// The limits of a record.
const (
	maxText   = 4000 // characters in each of its texts
	maxSkills = 200
)

// A Record is the note of one task.
type Record struct {
	ID   string    `json:"id"`   // set by [Journal.Record]
	Time time.Time `json:"time"` // zero means now
	// Task is what was attempted. Records are compared by it alone.
	Task   string `json:"task"`
	Worked string `json:"worked,omitempty"`
	Failed string `json:"failed,omitempty"`
	// Skills has the IDs of those that were loaded. Each counts as used.
	Skills []string `json:"skills,omitempty"`
}

var errNoTask = errors.New("a note needs a task")

// Record adds a record, and returns it as it was written: with an ID, and without
// whatever looks like a secret. Once it has returned, no crash loses the record.
// It fails with [skills.ErrTooLarge] for a text of over 4,000 characters, or over 200 skills.
func (j *Journal) Record(ctx context.Context, r Record) (Record, error) {
	if err := r.checkSize(); err != nil {
		return Record{}, err
	}
	r = r.scrubbed()
	if r.Task == "" {
		return Record{}, errNoTask
	}
	r.ID = newID()
	if r.Time.IsZero() {
		r.Time = time.Now()
	}
	r.Time = r.Time.UTC()

	uses := []useLine{newUse(r.Time, "", 0)}
	for _, skill := range r.Skills {
		uses = append(uses, newUse(r.Time, skill, 0))
	}
	err := j.folder.writing(ctx, func() error {
		if err := j.addUses(uses...); err != nil {
			return err
		}
		return j.addTask(taskLine{versioned: versioned{format}, Record: &r})
	})
	if err != nil {
		return Record{}, fmt.Errorf("write to the journal: %w", err)
	}
	return r, nil
}

func newID() string { return strings.ToLower(rand.Text()[:12]) }

func (r Record) checkSize() error {
	for _, s := range []string{r.Task, r.Worked, r.Failed} {
		if utf8.RuneCountInString(s) > maxText {
			return fmt.Errorf("%w: each text of a note may have %d characters", skills.ErrTooLarge, maxText)
		}
	}
	isLong := func(name string) bool { return len(name) > toolargs.MaxName }
	if len(r.Skills) > maxSkills || slices.ContainsFunc(r.Skills, isLong) {
		return fmt.Errorf("%w: a note may name %d skills, each in %d bytes", skills.ErrTooLarge, maxSkills, toolargs.MaxName)
	}
	return nil
}

func (r Record) scrubbed() Record {
	r.Task = strings.TrimSpace(scan.Scrub(r.Task))
	r.Worked = strings.TrimSpace(scan.Scrub(r.Worked))
	r.Failed = strings.TrimSpace(scan.Scrub(r.Failed))

	var names []string
	for _, name := range r.Skills {
		// Scrub would take the ID "api-token:rotate" for a secret's name and value.
		name = scan.Redact(text.Line(name))
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	r.Skills = names
	return r
}

// Records returns all that the journal holds, in the order of writing.
func (j *Journal) Records(ctx context.Context) ([]Record, error) {
	var all contents
	if err := all.catchUp(ctx, j); err != nil {
		return nil, err
	}
	return all.records, nil
}

func (r Record) skillList() string { return text.Clip(strings.Join(r.Skills, ", "), maxText) }
