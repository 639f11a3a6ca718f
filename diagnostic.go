package skills

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/skills/skills/internal/core/catalog"
	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/text"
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
	Path     string   `json:"path,omitempty"`  // absolute, or within its root
	Line     int      `json:"line,omitempty"`  // 0 for the whole file
	Severity Severity `json:"severity"`
	Code     string   `json:"code"` // stable, such as [CodeInvalidYAML]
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

func diagnosticOf(n diag.Note) Diagnostic {
	return Diagnostic{Line: n.Line, Severity: Severity(n.Severity), Code: n.Code, Message: n.Text(), Fix: n.Fix}
}

func rootDiagnostic(root *catalog.Root, n diag.Note) Diagnostic {
	d := diagnosticOf(n)
	if n.Path != "" {
		d.Path = shownRootPath(root, n.Path)
	}
	return d
}

// shownRootPath returns a path of a root for a person. The top of another host is that host, where "." would say nothing.
func shownRootPath(root *catalog.Root, path string) string {
	if host := root.Storage.Traits().Host; host != "" && path == "/" {
		return host
	}
	return root.Native(path)
}

func skillDiagnostic(e *catalog.Entry, n diag.Note) Diagnostic {
	d := diagnosticOf(n)
	d.Skill = e.Name
	d.Path = e.Folder.Native(cmp.Or(n.Path, e.File))
	return d
}

// Diagnostics returns the problems of the current catalog, in a stable order.
// Those about roots and folders are left out of a filtered view. Faults in
// fields that discovery does not decode are in [Skill.Diagnostics].
func (r *Registry) Diagnostics() []Diagnostic {
	all := diagnose(r.view())
	if detail := r.writtenIndex().overBudget; detail != "" {
		all = append(all, budgetDiagnostic(detail))
	}
	for _, l := range r.levels {
		if d := l.polling.Load(); d != nil && l.keep == nil {
			all = append(all, *d)
		}
	}
	return all
}

// Incomplete reports whether some folder, manifest or source could not be read, so
// that a skill which is not listed may still exist. It holds for a filtered view
// too, whose diagnostics do not tell of such trouble.
func (r *Registry) Incomplete() bool {
	for _, level := range r.view() {
		for _, layer := range level.Layers {
			unread := slices.ContainsFunc(rootNotes(layer), func(n diag.Note) bool { return n.Severity == diag.Error })
			if unread || layer.Outage() != nil {
				return true
			}
		}
	}
	return false
}

func diagnose(view catalog.View) []Diagnostic { return diagnoseSome(view, view.All()) }

// diagnoseSome returns the problems of the roots, and of the given skills.
func diagnoseSome(view catalog.View, members iter.Seq[catalog.Member]) []Diagnostic {
	all := diagnoseRoots(view)
	for m := range members {
		notes := skillNotes(view, m)
		if len(notes) == 0 || !view.Shows(m) {
			continue
		}
		for _, n := range notes {
			all = append(all, skillDiagnostic(m.Entry, n))
		}
	}
	return all
}

func diagnoseRoots(view catalog.View) (all []Diagnostic) {
	seen := map[Diagnostic]bool{} // two roots may come to one folder
	for _, level := range view {
		if level.Keep != nil {
			continue
		}
		for _, layer := range level.Layers {
			for _, n := range rootNotes(layer) {
				if d := rootDiagnostic(layer.Root, n); !seen[d] {
					seen[d] = true
					all = append(all, d)
				}
			}
		}
	}
	return all
}

func rootNotes(layer *catalog.Layer) []diag.Note {
	if kept, ok := layer.Kept[nil]; ok {
		return append(slices.Clip(layer.Notes), kept.Note)
	}
	return layer.Notes
}

func skillNotes(view catalog.View, m catalog.Member) []diag.Note {
	notes := slices.Clip(m.Extras().Notes)
	if kept, ok := view.Layer(m).Kept[m.Entry]; ok {
		notes = append(notes, kept.Note)
	}
	if m.ID == m.Name {
		return append(notes, overrideNotes(view, m)...)
	}
	winner, ok := view.Winner(m.Name)
	if ok && m.IsCommand() && !winner.IsCommand() { // a skill is meant to replace a command
		return notes
	}
	rival := "another skill"
	if ok && view.Shows(winner) {
		rival = winner.Folder.Native(winner.File)
	}
	detail := fmt.Sprintf("the name %s belongs to %s; this skill is reachable as %s", m.Name, rival, m.ID)
	return append(notes, diag.Shadowed.At(0, detail))
}

// overrideNotes tells of a skill from another host that takes a name from a layer
// below. Overriding is what a layer is for, but not something for that host to decide unseen.
func overrideNotes(view catalog.View, m catalog.Member) []diag.Note {
	host := m.Folder.Storage.Traits().Host
	if host == "" || m.Skipped {
		return nil
	}
	below := view[m.Level+1:]
	if hidden, ok := below.Winner(m.Name); !ok || !below.Shows(hidden) {
		return nil
	}
	return []diag.Note{diag.Shadowed.At(0, fmt.Sprintf("this skill from %s overrides another called %s", host, m.Name))}
}

// A logbook gives [Options.Logger] each diagnostic of one tier once, when it first appears.
type logbook struct {
	settings *settings
	// withBudget is unset for a layer, which must not cost the writing of an index.
	withBudget bool
	overBudget atomic.Bool // as last logged
}

// published logs the diagnostics that after has and before, which may be nil, has not.
func (l *logbook) published(ctx context.Context, before, after *catalog.Snapshot) {
	if l.settings.Logger == nil {
		return
	}
	if l.withBudget {
		l.checkBudget(ctx, after)
	}
	for _, d := range newDiagnostics(before, after) {
		if d.Code != CodeHeld { // every save in place may be held
			l.write(ctx, d)
		}
	}
}

func newDiagnostics(before, after *catalog.Snapshot) []Diagnostic {
	view := catalog.View{{Snapshot: after}}
	if before == nil {
		return diagnose(view)
	}
	was, is := catalog.Disturbed(before, after)
	known := map[Diagnostic]bool{}
	for _, d := range diagnoseSome(catalog.View{{Snapshot: before}}, slices.Values(was)) {
		known[d] = true
	}
	return slices.DeleteFunc(diagnoseSome(view, slices.Values(is)), func(d Diagnostic) bool { return known[d] })
}

func (l *logbook) checkBudget(ctx context.Context, s *catalog.Snapshot) {
	if l.settings.Index.Budget < 0 {
		return
	}
	view := catalog.View{{Snapshot: s}}
	if l.overBudget.Load() && l.isOverBudget(view) {
		return
	}
	members, _ := view.List()
	detail := l.settings.index(view, members, l.settings.Index).overBudget()
	over := detail != ""
	wasOver := l.overBudget.Swap(over)
	if over && !wasOver {
		l.write(ctx, budgetDiagnostic(detail))
	}
}

// isOverBudget tries ever more of a view's skills, since the first few of a large catalog already tell.
func (l *logbook) isOverBudget(view catalog.View) bool {
	for n := 128; ; n *= 4 {
		members := view[0].Winners(n)
		if l.settings.index(view, members, l.settings.Index).overBudget() != "" {
			return true
		}
		if len(members) < n {
			return false
		}
	}
}

var logLevels = map[Severity]slog.Level{SeverityError: slog.LevelError, SeverityWarning: slog.LevelWarn, SeverityInfo: slog.LevelInfo}

func (l *logbook) write(ctx context.Context, d Diagnostic) {
	if logger := l.settings.Logger; logger != nil {
		logger.Log(ctx, logLevels[d.Severity], d.Message, "code", d.Code, "skill", d.Skill, "path", d.Path, "line", d.Line, "fix", d.Fix)
	}
}
