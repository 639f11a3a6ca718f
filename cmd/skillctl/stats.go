package main

import (
	"fmt"
	"io"
	"io/fs"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/media"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// levels is the tokens of a skill, or of all, at each level.
type levels struct {
	Name  string `json:"name,omitempty"`
	Index int    `json:"index"`
	Body  int    `json:"body"`
	Files int    `json:"files"` // text files beside the SKILL.md
	err   error
}

func measure(r *skills.Registry, info skills.Info) levels {
	l := levels{Name: info.Name}
	if !info.ManualOnly {
		l.Index = skills.EstimateTokens("- " + info.Name + ": " + text.Line(info.Description+" "+info.WhenToUse) + "\n")
	}
	s, err := r.OpenAsUser(info.ID)
	if err != nil {
		return levels{Name: info.Name, err: err}
	}
	l.Body = skills.EstimateTokens(s.Body)
	files := s.FS()
	l.err = fs.WalkDir(files, ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && walk.IsDependency(d.Name()):
			return fs.SkipDir
		case d.IsDir(), strings.EqualFold(path, walk.FileName):
			return nil
		}
		f, err := files.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		stat, _ := f.Stat() // known since Open
		// What is too large to read is no cost to a model.
		if data, err := volume.ReadAll(f, stat.Size(), 16<<20); err == nil {
			if _, binary := media.Type(path, data); !binary {
				l.Files += skills.EstimateTokens(text.Borrow(data))
			}
		}
		return nil
	})
	return l
}

func (a *app) stats() *cobra.Command {
	return &cobra.Command{
		Use: "stats", Short: "Show what each skill costs in tokens, and what the index saves", Args: cobra.NoArgs,
		RunE: a.using(func(cmd *cobra.Command, r *skills.Registry, _ []string) error {
			defer warn(cmd, r)
			infos := r.List()
			report := struct {
				Skills []levels `json:"skills"`
				Total  levels   `json:"total"`
				Prompt int      `json:"prompt"` // the index, within its budget
			}{Skills: make([]levels, len(infos)), Prompt: r.Index(skills.IndexOptions{}).Tokens}
			parallel.For(len(infos), runtime.GOMAXPROCS(0), func(i int) { report.Skills[i] = measure(r, infos[i]) })
			total, largest := &report.Total, 1
			for _, l := range report.Skills {
				if l.err != nil {
					say(cmd, "%s is not fully counted: %v", l.Name, l.err)
				}
				total.Index, total.Body, total.Files = total.Index+l.Index, total.Body+l.Body, total.Files+l.Files
				largest = max(largest, l.Body+l.Files)
			}
			return a.print(cmd, report, func(w io.Writer) {
				bar := func(mark string, n int) string { return strings.Repeat(mark, (n*40+largest-1)/largest) }
				t := table(w)
				fmt.Fprintln(t, "SKILL\tINDEX\tBODY\tFILES\t█ body ░ files")
				for _, l := range report.Skills {
					fmt.Fprintf(t, "%s\t%d\t%d\t%d\t%s%s\n", l.Name, l.Index, l.Body, l.Files, bar("█", l.Body), bar("░", l.Files))
				}
				fmt.Fprintf(t, "total\t%d\t%d\t%d\t\n", total.Index, total.Body, total.Files)
				t.Flush()
				all := total.Index + total.Body + total.Files
				fmt.Fprintf(w, "\nThe index takes %d tokens, and loading everything %d", report.Prompt, all)
				if report.Prompt < all {
					fmt.Fprintf(w, ": it saves %.1f%%", 100-100*float64(report.Prompt)/float64(all))
				}
				fmt.Fprintln(w, ". Tokens are estimated.")
			})
		}),
	}
}
