package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/roots"
)

// A Link shows a skill to an agent, from that agent's own skills folder.
type Link struct {
	Agent string `json:"agent"`
	Name  string `json:"name"` // of the skill's folder
	Path  string `json:"path"`
	// Problem says why the link was not made, or is "".
	Problem string `json:"problem,omitempty"`
}

// Agents returns the agents that [Store.Link] knows, as the skills CLI spells them.
func Agents() []string {
	var ids []string
	for _, h := range roots.Harnesses {
		ids = append(ids, h.ID)
	}
	return ids
}

// Link gives each agent a relative link to the skills in the folders called names.
// No agents means each that does not read .agents/skills, and is already set up in
// the project or for the user. With no names it only checks the agents.
//
// It returns the links that it made, and those that it could not make. It replaces
// nothing, and passes over a skill that the agent reaches already. A skill's links
// go when it is removed, and [Store.Rollback] brings them back with it.
func (s *Store) Link(ctx context.Context, names, agents []string) ([]Link, error) {
	folders, err := s.agentFolders(agents)
	if err != nil || len(folders) == 0 || len(names) == 0 {
		return nil, err
	}
	var links []Link
	err = s.writing(ctx, func() error {
		for _, name := range names {
			if err := checkPart(name); err != nil {
				return err
			}
			if !exists(filepath.Join(s.dir, name)) {
				return wrap("link", name, fmt.Errorf("%w in %s", skills.ErrNotFound, s.dir))
			}
			for _, f := range folders {
				link := Link{Agent: f.agent, Name: name, Path: filepath.Join(f.dir, name)}
				if s.reaches(link.Path, name) {
					continue
				}
				if err := s.makeLink(f.dir, name); err != nil {
					link.Problem = err.Error()
				}
				links = append(links, link)
			}
		}
		return nil
	})
	return links, err
}

type agentFolder struct{ agent, dir string }

// top returns the project or home folder whose .agents/skills this is, or "" for any other store.
func (s *Store) top() string {
	top, isShared := strings.CutSuffix(s.named, filepath.FromSlash("/"+roots.SharedFolder))
	if !isShared {
		return ""
	}
	return filepath.Clean(top + string(filepath.Separator))
}

// isUsers reports whether this is the user's store, and not a project's.
func (s *Store) isUsers() bool {
	dir, err := UserDir()
	return err == nil && s.top() != "" && resolve(filepath.Dir(filepath.Dir(dir))) == resolve(s.top())
}

// harnessFolder returns the skills folder that h has beside this store, and whether h reads the store by itself.
func (s *Store) harnessFolder(h *roots.Harness) (dir string, shares bool) {
	if s.isUsers() {
		return filepath.Join(h.UserDir(), h.Skills[0]), h.SharesHome
	}
	return filepath.Join(s.top(), h.Project, h.Skills[0]), h.SharesProject
}

// agentFolders returns the folders of the named agents, or else of those that need links.
func (s *Store) agentFolders(agents []string) ([]agentFolder, error) {
	for _, id := range agents {
		if !slices.Contains(Agents(), id) {
			return nil, fmt.Errorf("%q is no known agent. These are: %s", id, strings.Join(Agents(), ", "))
		}
	}
	if s.top() == "" {
		if len(agents) > 0 {
			return nil, fmt.Errorf("agents are linked to a project's or the user's .agents/skills, and %s is neither", s.dir)
		}
		return nil, nil
	}
	var folders []agentFolder
	for _, h := range roots.Harnesses {
		dir, shares := s.harnessFolder(h)
		info, err := os.Stat(filepath.Dir(dir))
		isSetUp := err == nil && info.IsDir()
		byDefault := len(agents) == 0 && isSetUp && !shares
		if byDefault || slices.Contains(agents, h.ID) {
			folders = append(folders, agentFolder{h.ID, dir})
		}
	}
	return folders, nil
}

// reaches reports whether path leads to the skill's folder, which need not exist.
func (s *Store) reaches(path, name string) bool { return resolve(path) == filepath.Join(s.dir, name) }

// makeLink links the skill into dir.
func (s *Store) makeLink(dir, name string) error {
	dir = resolve(dir) // a relative link starts from where it really is
	// A stranger's repository must not have its skills shown to every other project.
	if !s.isUsers() && !isWithin(resolve(s.top()), dir) {
		return errors.New("its folder is a link that leads out of the project")
	}
	link := filepath.Join(dir, name)
	if _, err := os.Lstat(link); err == nil {
		return errors.New("something else is there, and was left alone")
	}
	target, err := filepath.Rel(dir, filepath.Join(s.dir, name))
	if err != nil {
		return fmt.Errorf("no relative link leads from there to the skill: %w", err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return fmt.Errorf("its folder cannot be made: %w", err)
	}
	if err := os.Symlink(target, link); err != nil {
		return fmt.Errorf("a link cannot be made there (on Windows that takes Developer Mode): %w", errors.Unwrap(err))
	}
	return nil
}

// linkFolders returns the folders in which an agent may have links to this store.
// The skills CLI knows many more agents, whose folders have these few shapes.
func (s *Store) linkFolders() []string {
	if s.top() == "" {
		return nil
	}
	var dirs []string
	for _, h := range roots.Harnesses {
		dir, _ := s.harnessFolder(h)
		dirs = append(dirs, dir)
	}
	for _, shape := range []string{"skills", "data/skills", ".*/skills", ".*/*/skills", ".config/*/*/skills"} {
		found, _ := fs.Glob(os.DirFS(s.top()), shape) // the patterns are valid
		for _, dir := range found {
			dirs = append(dirs, filepath.Join(s.top(), dir))
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// shortPath returns dir as a history has it, so that a project can be moved.
func (s *Store) shortPath(dir string) string {
	if rel, err := filepath.Rel(s.top(), dir); err == nil {
		dir = rel
	}
	return filepath.ToSlash(dir)
}

// linkedFrom returns the folders that have a link to the skill, whoever made it.
func (s *Store) linkedFrom(name string) []string {
	return slices.DeleteFunc(s.linkFolders(), func(dir string) bool {
		link := filepath.Join(dir, name)
		_, err := os.Readlink(link)
		return err != nil || !s.reaches(link, name)
	})
}

// unlink takes away the links of a skill that has been removed. They are written
// in its local record first, so that a crash does not lose them. One that cannot be
// removed must not stop the store, so checkUnlinked reports it.
func (s *Store) unlink(name string, h history) error {
	dirs := s.linkedFrom(name)
	if len(dirs) == 0 {
		return nil
	}
	last := h.local.Notes[h.last().ID]
	for _, dir := range dirs {
		if short := s.shortPath(dir); !slices.Contains(last.Unlinked, short) {
			last.Unlinked = append(last.Unlinked, short)
		}
	}
	if err := s.writeLocal(name, h.local.with(h.last().ID, last)); err != nil {
		return err
	}
	for _, dir := range dirs {
		_ = os.Remove(filepath.Join(dir, name))
	}
	return nil
}

// checkUnlinked fails if a skill that has been removed still has a link.
func (s *Store) checkUnlinked(name string) error {
	if dirs := s.linkedFrom(name); len(dirs) > 0 {
		return fmt.Errorf("it is removed, but its link in %s cannot be", strings.Join(dirs, ", "))
	}
	return nil
}

// relink makes the links again that a removal took. A history may come with a
// stranger's repository, so it can only choose among the agents' folders.
func (s *Store) relink(name string, unlinked []string) error {
	var errs []error
	for _, dir := range s.linkFolders() {
		link := filepath.Join(dir, name)
		if !slices.Contains(unlinked, s.shortPath(dir)) || s.reaches(link, name) {
			continue
		}
		if err := s.makeLink(dir, name); err != nil {
			errs = append(errs, fmt.Errorf("it is back, but not linked at %s: %w", link, err))
		}
	}
	return errors.Join(errs...)
}
