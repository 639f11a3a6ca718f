package skills

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
)

// A Severity says how much a [Diagnostic] matters.
type Severity string

// The severities.
const (
	SeverityError   Severity = diag.Error   // something was not loaded
	SeverityWarning Severity = diag.Warning // it was loaded, but repaired or shadowed
	SeverityInfo    Severity = diag.Info    // nothing is wrong
)

// A Diagnostic says what was skipped, repaired or shadowed, and what to do about it.
type Diagnostic struct {
	Skill    string   `json:"skill,omitempty"` // "" if it is about no one skill
	Path     string   `json:"path,omitempty"`  // absolute, or within an FS root
	Line     int      `json:"line,omitempty"`  // 0 for the whole file
	Severity Severity `json:"severity"`
	Code     string   `json:"code"` // stable, such as "invalid-yaml"
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
}

// String returns d on one line, in the form that editors link, safe for a terminal.
func (d Diagnostic) String() string {
	where := d.Path
	if d.Line > 0 {
		where += ":" + strconv.Itoa(d.Line)
	}
	if where != "" {
		where += ": "
	}
	return text.Line(fmt.Sprintf("%s%s: %s [%s]. %s", where, d.Severity, d.Message, d.Code, d.Fix))
}

func diagnosticOf(vol *volume.Volume, skill, file string, n diag.Note) Diagnostic {
	if file = cmp.Or(n.Path, file); file != "" {
		file = vol.Native(file)
	}
	return Diagnostic{skill, file, n.Line, Severity(n.Severity), n.Code, n.Text(), n.Fix}
}

// Diagnostics returns the problems of the current catalog, in a stable order.
// Those about roots and folders are left out of a filtered view. Faults in
// fields that discovery does not decode are in [Skill.Diagnostics].
func (r *Registry) Diagnostics() []Diagnostic {
	all := r.diagnostics(r.snapshot.Load())
	if d, over := r.budgetDiagnostic(); over {
		all = append(all, d)
	}
	if d := r.polling.Load(); d != nil && r.keep == nil {
		all = append(all, *d)
	}
	return all
}

func (r *Registry) budgetDiagnostic() (d Diagnostic, over bool) {
	index := r.view().index()
	detail := fmt.Sprintf("%d descriptions are shortened, and %d skills omitted", len(index.Shortened), len(index.Omitted))
	if len(index.Omitted) > 0 {
		detail += " (" + text.Some(index.Omitted, 5) + ")"
	}
	return diagnosticOf(volume.Disk, "", "", diag.OverBudget.At(0, detail)), len(index.Shortened)+len(index.Omitted) > 0
}

func (r *Registry) diagnostics(snap *catalog.Snapshot) []Diagnostic {
	var all []Diagnostic
	seen := map[Diagnostic]bool{} // two roots may come to one folder
	for _, scan := range snap.Scans {
		for _, n := range scan.Notes {
			if d := diagnosticOf(scan.Volume, "", "", n); r.keep == nil && !seen[d] {
				all, seen[d] = append(all, d), true
			}
		}
	}
	for _, e := range snap.All {
		id, notes := snap.ID(e), e.Rare().Notes
		if id != e.Name {
			winner := "another skill"
			if w := snap.Exact(e.Name); r.shows(snap, w) {
				winner = w.Source.Volume.Native(w.File)
			}
			notes = append(slices.Clip(notes), diag.Shadowed.At(0, fmt.Sprintf("the name %s belongs to %s; this skill is reachable as %s", e.Name, winner, id)))
		}
		if len(notes) > 0 && r.shows(snap, e) {
			for _, n := range notes {
				all = append(all, diagnosticOf(e.Source.Volume, e.Name, e.File, n))
			}
		}
	}
	return all
}

// log writes the diagnostics that after has and before, which may be nil, has not.
func (s *shared) log(ctx context.Context, before, after *catalog.Snapshot) {
	if s.opts.Logger == nil {
		return
	}
	if d, over := s.whole.budgetDiagnostic(); s.overBudget.Swap(over) != over && over {
		s.logOne(ctx, d)
	}
	known := map[Diagnostic]bool{}
	if before != nil {
		for _, d := range s.whole.diagnostics(before) {
			known[d] = true
		}
	}
	for _, d := range s.whole.diagnostics(after) {
		if !known[d] && d.Code != diag.Held.Code { // every save in place may be held
			s.logOne(ctx, d)
		}
	}
}

func (s *shared) logOne(ctx context.Context, d Diagnostic) {
	if s.opts.Logger != nil {
		level := map[Severity]slog.Level{SeverityError: slog.LevelError, SeverityWarning: slog.LevelWarn}[d.Severity]
		s.opts.Logger.Log(ctx, level, d.Message, "code", d.Code, "skill", d.Skill, "path", d.Path, "line", d.Line, "fix", d.Fix)
	}
}

// The errors to test for with [errors.Is].
var (
	// ErrNotFound is a skill, file or section that does not exist, or is not in the view.
	ErrNotFound = diag.ErrNotFound
	// ErrManualOnly is a skill that only the user may invoke.
	ErrManualOnly = diag.ErrManualOnly
	// ErrOutside is a path that leaves the skill, or a file that is withheld, such as .env.
	ErrOutside = diag.ErrOutside
	// ErrTooLarge is a file or header over its limit.
	ErrTooLarge = diag.ErrTooLarge
)

// An Error is a failed call. For a lookup, open or read, its text is fit to give
// to a model: it says what to do next, and has no path that the caller did not pass.
type Error struct {
	Op    string
	Skill string // the name asked for, if any
	Path  string // the file asked for, if any
	// Owner is the ID of another skill, if Path leads into one. The text may then tell of that skill's files.
	Owner string
	Err   error
}

// Error returns the operation, its subject and the cause.
func (e *Error) Error() string {
	s := e.Op
	if e.Path != "" {
		s += fmt.Sprintf(` "%s"`, text.Inline(text.Clip(e.Path, 300)))
	}
	if e.Skill != "" {
		if e.Path != "" {
			s += " of"
		}
		s += fmt.Sprintf(` skill "%s"`, text.Inline(text.Clip(e.Skill, 300)))
	}
	return s + ": " + e.Err.Error()
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
