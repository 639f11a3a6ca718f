package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/cmd/skillctl/internal/screen"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/store"
)

func (a *app) list() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the skills, and who wrote those that are on record", Args: takes(0, 0),
		RunE: a.using(func(cmd *cobra.Command, r *skills.Registry, _ []string) error {
			defer pointToDoctor(cmd, r)
			showProgress(cmd, "reading the audit trail")
			all := withRecords(cmd.Context(), r)
			if isInterrupted(cmd) {
				return context.Canceled
			}
			for _, l := range all {
				if l.Problem != "" {
					say(cmd, "%s", l.Problem)
				}
			}
			return a.print(cmd, all, func(page *screen.Page) { writeList(page, all) })
		}),
	}
}

func writeList(page *screen.Page, all []listedSkill) {
	showAuthors := slices.ContainsFunc(all, func(l listedSkill) bool { return l.Origin != "" })
	table := screen.Table{Last: screen.Cut}
	for _, l := range all {
		scope := string(l.Scope)
		if l.ManualOnly {
			scope += ", manual"
		}
		if showAuthors {
			table.Row(l.Name, scope, l.writtenBy(), text.Line(l.Description))
		} else {
			table.Row(l.Name, scope, text.Line(l.Description))
		}
	}
	page.Table(&table)
}

// A listedSkill has an Origin if its skills folder keeps records.
type listedSkill struct {
	skills.Info
	Origin    store.Origin `json:"origin,omitempty"`
	Author    string       `json:"author,omitempty"`
	Changed   bool         `json:"changedOutsideReview,omitempty"`
	MovedFrom string       `json:"movedFrom,omitempty"`
	Problem   string       `json:"problem,omitempty"` // why its records or files cannot be read
}

func (l listedSkill) writtenBy() string {
	who := cmp.Or(text.Line(writer(l.Origin, l.Author)), "-")
	switch {
	case l.Problem != "":
		return who + ", not verified"
	case l.MovedFrom != "":
		return who + ", moved from " + text.Line(l.MovedFrom) + " outside review"
	case l.Changed:
		return who + ", " + changedOutsideReview
	}
	return who
}

// withRecords returns the skills of r, with what their stores say of them.
func withRecords(ctx context.Context, r *skills.Registry) []listedSkill {
	finder := storeFinder{isTop: map[string]bool{}, byDir: map[string]*store.Store{}}
	for _, f := range r.Folders() {
		finder.isTop[f.Path] = true
	}
	infos := r.List()
	all := make([]listedSkill, len(infos))
	stores := make([]*store.Store, len(infos))
	for i, info := range infos {
		all[i].Info = info
		if info.Dir != "" {
			stores[i] = finder.find(filepath.Dir(info.Dir))
		}
	}
	parallel.For(len(all), runtime.GOMAXPROCS(0), func(i int) {
		if stores[i] == nil {
			return
		}
		p, err := stores[i].Provenance(ctx, all[i].Info)
		all[i].Origin = p.Origin
		all[i].Changed = p.Changed
		all[i].MovedFrom = p.MovedFrom
		if p.Last.Origin == p.Origin {
			all[i].Author = p.Last.Author
		}
		if err != nil {
			all[i].Problem = text.Line(err.Error())
		}
	})
	return all
}

// A storeFinder looks in each folder once, so that a list without records costs next to nothing.
type storeFinder struct {
	isTop map[string]bool // the folders that were searched, above which it does not look
	byDir map[string]*store.Store
}

// find returns the store whose records cover the skills in dir, or nil.
func (f storeFinder) find(dir string) *store.Store {
	s, known := f.byDir[dir]
	if known {
		return s
	}
	parent := filepath.Dir(dir)
	switch {
	case keepsRecords(dir):
		s, _ = store.Open(dir, store.Options{}) // it fails only for a path that is not absolute
	case !f.isTop[dir] && parent != dir:
		s = f.find(parent)
	}
	f.byDir[dir] = s
	return s
}

// keepsRecords also knows a store from before the audit trail.
func keepsRecords(dir string) bool {
	return slices.ContainsFunc([]string{".audit", ".store/history"}, func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}
