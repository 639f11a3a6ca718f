package eval

import (
	"context"
	"io/fs"
	"path"
	"runtime"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/media"
	"github.com/skills/skills/internal/core/parallel"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
)

// maxCounted is the largest file that has a cost: a model cannot read a larger one.
const maxCounted = 16 << 20

// A Cost is the estimated tokens of a skill, or of many, at each level of disclosure.
type Cost struct {
	Name  string `json:"name,omitempty"`
	Index int    `json:"index"` // its line in the index; 0 if it is manual-only
	Body  int    `json:"body"`
	Files int    `json:"files"` // its other text files, outside dependency folders
	// Err, if not nil, says why the skill is not fully counted.
	Err error `json:"-"`
}

// Sum returns the tokens of all three levels.
func (c Cost) Sum() int { return c.Index + c.Body + c.Files }

// A CostReport is what a registry's skills cost.
type CostReport struct {
	Skills []Cost `json:"skills"` // in the order of [skills.Registry.List]
	Total  Cost   `json:"total"`
	Prompt int    `json:"prompt"` // the index, within its budget
}

// Saved returns the share of tokens, from 0 to 1, that the index saves against loading everything.
func (r CostReport) Saved() float64 {
	all := r.Total.Sum()
	if r.Prompt >= all {
		return 0
	}
	return 1 - float64(r.Prompt)/float64(all)
}

// Costs reads every skill of r with its files, and estimates their tokens. It
// fails only if ctx ends: one skill's trouble is in its [Cost.Err].
func Costs(ctx context.Context, r *skills.Registry) (CostReport, error) {
	r = r.Snapshot()
	infos := r.List()
	report := CostReport{Skills: make([]Cost, len(infos)), Prompt: r.Index(r.IndexOptions()).Tokens}
	_, err := parallel.Await(ctx, func() (struct{}, error) {
		parallel.For(len(infos), runtime.GOMAXPROCS(0), func(i int) {
			if ctx.Err() == nil {
				report.Skills[i] = costOf(ctx, r, infos[i])
			}
		})
		return struct{}{}, ctx.Err()
	})
	if err != nil {
		return CostReport{}, err
	}
	for _, cost := range report.Skills {
		report.Total.Index += cost.Index
		report.Total.Body += cost.Body
		report.Total.Files += cost.Files
	}
	return report, nil
}

func costOf(ctx context.Context, r *skills.Registry, info skills.Info) Cost {
	if info.Dir != "" { // a disk has no use for a deadline, and Costs ends the wait itself
		ctx = context.WithoutCancel(ctx)
	}
	s, err := r.OpenAsUserContext(ctx, info.ID)
	if err != nil {
		return Cost{Name: info.Name, Err: err}
	}
	cost := Cost{Name: info.Name, Index: skills.EstimateTokens(indexLine(info)), Body: skills.EstimateTokens(s.Body)}
	cost.Files, cost.Err = folderTokens(s.FS(), ".")
	return cost
}

// indexLine returns what an index within its budget says of a skill.
func indexLine(info skills.Info) string {
	switch {
	case info.ManualOnly:
		return ""
	case info.NameOnly:
		return "- " + info.Name + "\n"
	}
	return "- " + info.Name + ": " + text.Line(info.Description+" "+info.WhenToUse) + "\n"
}

// folderTokens returns the cost of the files below dir, as far as it could count them.
func folderTokens(files fs.FS, dir string) (total int, err error) {
	entries, err := fs.ReadDir(files, dir)
	if err != nil {
		return 0, err
	}
	for _, e := range entries {
		name := path.Join(dir, e.Name())
		tokens := 0
		switch {
		case e.IsDir() && !walk.IsDependency(e.Name()):
			tokens, err = folderTokens(files, name)
		case !e.IsDir() && !walk.IsSkillFile(name):
			tokens, err = fileTokens(files, name)
		}
		total += tokens
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

// fileTokens returns the cost of one file, which is 0 if a model cannot read it.
func fileTokens(files fs.FS, name string) (int, error) {
	f, err := files.Open(name)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	if info.Size() > maxCounted {
		return 0, nil
	}
	data, err := volume.ReadAll(f, info.Size(), maxCounted)
	if err != nil {
		return 0, &fs.PathError{Op: "read", Path: name, Err: err}
	}
	if _, binary := media.Type(name, data); binary {
		return 0, nil
	}
	return skills.EstimateTokens(text.Borrow(data)), nil
}
