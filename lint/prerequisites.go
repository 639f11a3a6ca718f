package lint

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/support/local"
	"github.com/skills/skills/internal/support/spec"
)

// noteNeeds notes the skills that s requires, for the checks across skills.
func (s *skill) noteNeeds(opened *skills.Skill) {
	doc := opened.Document()
	s.needs = opened.Requires.Skills
	s.needsLine = max(doc.Line("requires"), doc.Line("requires_skills"))
	other := slices.Sorted(slices.Values(opened.Requires.Other))
	// Under dependencies, a name that is no skill is most likely a package.
	for _, name := range doc.List("requires") {
		if _, isOther := slices.BinarySearch(other, name); isOther && spec.NameProblem(name) == "" {
			s.needs = append(s.needs, name)
		}
	}
}

// reportMissing reports the prerequisites of s that registry lacks.
func (s *skill) reportMissing(registry *skills.Registry) {
	for _, name := range s.needs {
		if _, err := registry.Lookup(name); err != nil {
			s.report(s.needsLine, "missing-prerequisite", "it requires "+name+", and there is no such skill")
		}
	}
}

// checkPrerequisites reports those that are missing or go round in a circle.
func checkPrerequisites(ctx context.Context, tree *local.Tree, checked []*skill) {
	search := circleSearch{
		registry: prerequisitesOf(ctx, tree, checked),
		byID:     map[string]*skill{},
		visited:  map[string]bool{},
		onPath:   map[string]bool{},
	}
	for _, s := range checked {
		search.byID[s.info.ID] = s
	}
	for _, s := range checked {
		s.reportMissing(search.registry)
		if len(s.needs) > 0 && !search.visited[s.info.ID] {
			search.visit(ctx, []string{s.info.ID})
		}
	}
}

// prerequisitesOf returns the registry in which to look for them. Those of a single
// skill are its neighbours, or installed for its project.
func prerequisitesOf(ctx context.Context, tree *local.Tree, checked []*skill) *skills.Registry {
	if len(checked) != 1 || len(checked[0].needs) == 0 {
		return tree.Registry
	}
	dir := checked[0].info.Dir
	parent := filepath.Dir(dir)
	if _, err := os.ReadDir(parent); err != nil {
		return tree.Registry
	}
	roots := []skills.Root{skills.Dir(dir), skills.Dir(parent), skills.Project(parent)}
	around, err := skills.New(ctx, skills.Options{Roots: roots, Limits: skills.Limits{Depth: 2}})
	if err != nil {
		return tree.Registry
	}
	return around
}

// A circleSearch follows prerequisites depth first. One that is on the path already closes a circle.
type circleSearch struct {
	registry *skills.Registry
	byID     map[string]*skill // those that are being checked
	visited  map[string]bool
	onPath   map[string]bool
}

// visit follows the prerequisites of the last skill on a path.
func (c *circleSearch) visit(ctx context.Context, path []string) {
	id := path[len(path)-1]
	c.visited[id] = true
	opened, err := c.registry.OpenAsUserContext(ctx, id)
	if err != nil {
		return // other rules report that
	}
	c.onPath[id] = true
	defer delete(c.onPath, id)
	for _, next := range opened.Requires.Skills {
		switch {
		case c.onPath[next]:
			c.report(path, next)
		case !c.visited[next]:
			c.visit(ctx, append(path, next))
		}
	}
}

// report reports the circle that leads from the end of path back to id.
func (c *circleSearch) report(path []string, id string) {
	const maxNamed = 10
	circle := append(slices.Clone(path[slices.Index(path, id):]), id)
	s := cmp.Or(c.byID[id], c.byID[path[0]])
	s.report(s.needsLine, "circular-prerequisite", "prerequisites go round: "+strings.Join(circle[:min(len(circle), maxNamed)], " → "))
}
