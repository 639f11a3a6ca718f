package script

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/volume"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
)

// maxEntries is how many files and folders are looked through before a run.
const maxEntries = 2_000_000

// A survey is what needs guarding in the folders that a script is given.
// Its paths are the host's, absolute and slash-separated.
//
// A walk of the shares hides credentials at once, and locks repositories and skills
// folders. A lock then spreads along links. Last, each lock that no grant lifts
// becomes a read-only guard.
type survey struct {
	job    Job
	shares []mount

	// guards is the outcome. Its paths have no links in them.
	guards map[string]access
	// links holds the target of each link that stands where a guard would.
	links map[string]string
	// loaded holds each place that a harness loads or installs skills from, and what it resolves to.
	loaded map[string]string

	named      []string        // skills folders that the job or the environment names, present or not
	openRoots  map[string]bool // roots that hold the work folder, in which only the skills are guarded
	locked     map[string]bool // what is read-only, with all below it
	unlocked   map[string]bool // what would be locked, but is granted for writing
	unlistable map[string]bool

	// What the walk has met.
	entries    int
	allLinks   []string
	skillDirs  []string
	stores     []string        // folders called .store
	hardLinked map[fileID]bool // hidden files that have other names
	earlier    *survey         // when looking for changes, the survey from before the run
}

func newSurvey(ctx context.Context, job Job, shares []mount) (*survey, error) {
	s := emptySurvey(job, shares)
	if len(shares) == 0 {
		return s, nil
	}
	s.findNamed()
	if err := s.walkShares(ctx); err != nil {
		return nil, err
	}
	s.lockLinkTargets()
	s.hideInSkills()
	if err := s.hideHardLinks(ctx); err != nil {
		return nil, err
	}
	s.applyGrants()
	return s, nil
}

func emptySurvey(job Job, shares []mount) *survey {
	return &survey{
		job: job, shares: shares,
		guards: map[string]access{}, links: map[string]string{}, loaded: map[string]string{},
		openRoots: map[string]bool{}, locked: map[string]bool{}, unlocked: map[string]bool{},
		unlistable: map[string]bool{}, hardLinked: map[fileID]bool{},
	}
}

// findNamed guards the skills folders that are known without a search. They may
// lie outside the shares, or around them, and still lead into them by a link.
func (s *survey) findNamed() {
	work := resolve(s.job.Work)
	s.named = standardFolders(work)
	s.noteRoots(work)
	for _, dir := range s.named {
		s.noteLoaded(dir)
		entries, _ := os.ReadDir(dir) // most do not exist
		for _, entry := range entries {
			if entry.Type() == fs.ModeSymlink {
				s.allLinks = append(s.allLinks, path.Join(resolve(dir), entry.Name()))
			}
		}
	}
}

// standardFolders returns the user's skills folders, and those of a project at work or above it.
func standardFolders(work string) []string {
	user := roots.User(volume.Disk, nil, "")
	folders := slices.Clone(user.Absent)
	for _, folder := range user.Folders {
		folders = append(folders, folder.Via)
	}
	for dir := work; dir != path.Dir(dir); dir = path.Dir(dir) {
		for _, folder := range roots.ProjectFolders {
			folders = append(folders, path.Join(dir, folder))
		}
	}
	return folders
}

// noteRoots records the job's skill and roots. A root that holds the work folder cannot
// be read-only as a whole. The folder above the skill counts as a root, if no other holds it.
func (s *survey) noteRoots(work string) {
	skill := resolve(s.job.Original)
	isInRoot := false
	for _, root := range s.job.Roots {
		root, _ = filepath.Abs(root) // fails only without a current folder, where no relative path leads anywhere
		target := resolve(root)
		exists := target != ""
		if exists && within(target, skill) {
			isInRoot = true
		}
		if exists && within(target, work) {
			s.openRoots[target] = true
		} else {
			s.named = append(s.named, root)
		}
	}
	if skill == "" {
		return
	}
	s.locked[skill] = true
	if isInRoot {
		return
	}
	switch parent := path.Dir(skill); {
	case parent == work:
		s.openRoots[parent] = true
	case !within(parent, work):
		s.named = append(s.named, parent)
	}
}

func (s *survey) walkShares(ctx context.Context) error {
	for _, share := range s.shares {
		// Some credentials are known by their folder's name, so whole paths are judged.
		// But who grants a folder such as ~/.ssh by name means what is in it.
		judged := share.host
		if withhold.Credential(share.host) {
			judged = "."
		}
		isOpen := share.granted && judged == "."
		if info, err := os.Stat(share.host); err != nil || !info.IsDir() {
			continue
		}
		if err := s.walk(ctx, share.host, judged, isOpen); err != nil {
			return err
		}
		if s.unlistable[share.host] {
			return fmt.Errorf("%s cannot be listed, so it cannot be checked for credentials", share.host)
		}
	}
	return nil
}

// walk surveys dir. judged is its path as the rule for credentials is to see it.
// Where isOpen, credentials are left as they are.
func (s *survey) walk(ctx context.Context, dir, judged string, isOpen bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	entries, err := s.list(dir)
	if os.IsNotExist(err) {
		return nil
	}
	if err != nil {
		s.unlistable[dir] = true
		s.guards[dir] = hiddenFolder
		return nil //nolint:nilerr // what cannot be checked is not shown
	}
	s.entries += len(entries)
	if s.entries > maxEntries && s.earlier == nil {
		return fmt.Errorf("%w: the sandbox can check %d files for credentials. Give it a narrower folder", skills.ErrTooLarge, maxEntries)
	}
	isRepository := isGitDir(dir, entries)
	if isRepository {
		s.locked[dir] = true
	}

	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		judged := path.Join(judged, entry.Name())
		s.noteSkills(name, entry)
		switch {
		case entry.Name() == ".git":
			// Scripts ask Git about the project, so it is shown, and judged from its own top.
			s.lock(name)
			judged = "."
		case isRepository && strings.HasPrefix(entry.Name(), "config") && !entry.IsDir():
			s.hide(name, cleaned)
		case isRepository && entry.Name() == "objects":
			continue // many files, none with a name of the user's
		case !isOpen && withhold.Credential(judged):
			s.hide(name, hiddenFile)
		}
		if entry.Type() == fs.ModeSymlink {
			s.allLinks = append(s.allLinks, name)
		}
		if !entry.IsDir() || s.isShared(name) {
			continue
		}
		if err := s.walk(ctx, name, judged, isOpen); err != nil {
			return err
		}
	}
	return nil
}

// isShared reports whether dir is a share, which has a walk of its own.
func (s *survey) isShared(dir string) bool {
	return slices.ContainsFunc(s.shares, func(share mount) bool { return share.host == dir })
}

// noteSkills records an entry that has to do with skills.
func (s *survey) noteSkills(name string, entry fs.DirEntry) {
	dir := path.Dir(name)
	switch {
	case entry.Name() == "skills-lock.json":
		s.noteLoaded(name)
	case entry.Name() == ".store":
		s.stores = append(s.stores, name)
	case walk.IsSkillFile(entry.Name()):
		s.skillDirs = append(s.skillDirs, dir)
		if withinAny(s.openRoots, dir) {
			s.noteLoaded(name)
			s.locked[dir] = true
		}
	case strings.HasPrefix(entry.Name(), "."):
		for _, folder := range roots.ProjectFolders {
			if strings.EqualFold(path.Dir(folder), entry.Name()) {
				s.noteLink(name)
				s.noteLoaded(path.Join(dir, folder))
			}
		}
	}
}

// noteLoaded locks a place that skills come from, if it exists.
func (s *survey) noteLoaded(name string) {
	if target := s.lock(name); target != "" {
		s.loaded[name] = target
	}
}

// lock makes what name leads to read-only, and returns that, or "" if there is nothing.
func (s *survey) lock(name string) string {
	s.noteLink(name)
	target := resolve(name)
	if target != "" {
		s.locked[target] = true
	}
	return target
}

// hide covers what name leads to. Links to it then lead to the cover.
func (s *survey) hide(name string, how access) {
	s.noteLink(name)
	target := resolve(name)
	info, err := os.Stat(target)
	if err != nil {
		return // a broken link shows nothing
	}
	if info.IsDir() {
		how = hiddenFolder
	} else if id, ok := hardLinkID(info); ok {
		s.hardLinked[id] = true
	}
	s.guards[target] = max(s.guards[target], how)
}

func (s *survey) noteLink(name string) {
	if target, err := os.Readlink(name); err == nil {
		s.links[resolveAbove(name)] = target
	}
}

// lockLinkTargets locks what the links in locked folders lead to: a skill that
// is linked into a skills folder, or a hook that is kept among the project's files.
func (s *survey) lockLinkTargets() {
	for {
		before := len(s.locked)
		for _, link := range s.allLinks {
			if !withinAny(s.locked, link) {
				continue
			}
			// A link up to the project does not make all of it a skill.
			if target := resolve(link); target != "" && !within(target, link) {
				s.locked[target] = true
			}
		}
		if len(s.locked) == before { // or a folder that is now locked may hold more links
			return
		}
	}
}

// hideInSkills hides what the guarded skills withhold, and the stores' records,
// whose old versions of skills may have the same files.
func (s *survey) hideInSkills() {
	for _, dir := range s.skillDirs {
		if !withinAny(s.locked, dir) {
			continue
		}
		entries, _ := os.ReadDir(dir) // the walk has just listed it
		for _, entry := range entries {
			if withhold.InSkill(entry.Name()) {
				s.hide(path.Join(dir, entry.Name()), hiddenFile)
			}
		}
	}
	// Package managers have folders of this name too.
	for _, store := range s.stores {
		if withinAny(s.locked, store) || s.openRoots[path.Dir(store)] {
			s.hide(store, hiddenFolder)
		}
	}
}

// hideHardLinks hides the other names of hidden files. That takes a look at
// every file, which is seldom needed.
func (s *survey) hideHardLinks(ctx context.Context) error {
	if len(s.hardLinked) == 0 {
		return nil
	}
	for _, share := range s.shares {
		err := filepath.WalkDir(share.host, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return ctx.Err() // what cannot be listed is already hidden
			}
			if s.isOtherName(entry) {
				s.guards[name] = max(s.guards[name], hiddenFile)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// isOtherName reports whether entry is a hard link to a hidden file.
func (s *survey) isOtherName(entry fs.DirEntry) bool {
	info, err := entry.Info()
	if err != nil {
		return false
	}
	id, hasOthers := hardLinkID(info)
	return hasOthers && s.hardLinked[id]
}

// applyGrants turns locks into guards, except where the user granted writing.
func (s *survey) applyGrants() {
	for _, share := range s.shares {
		isGuarded := withinAny(s.locked, share.host) || s.openRoots[share.host]
		if share.granted && share.access == writable && isGuarded {
			s.unlocked[share.host] = true
		}
	}
	for name := range s.locked {
		if s.isReadOnly(name) {
			s.guards[name] = max(s.guards[name], readOnly)
		}
	}
}

// isReadOnly reports whether name is locked. A grant of a skills folder is not one of a repository in it.
func (s *survey) isReadOnly(name string) bool {
	if path.Base(name) == ".git" {
		return !s.unlocked[name]
	}
	return withinAny(s.locked, name) && !withinAny(s.unlocked, name)
}

// resolve returns name without links, or "" if it leads nowhere.
func resolve(name string) string {
	if name == "" {
		return ""
	}
	target, _ := filepath.EvalSymlinks(name)
	return target
}

// resolveAbove returns name without links in its folders. It may itself be one.
func resolveAbove(name string) string { return path.Join(resolve(path.Dir(name)), path.Base(name)) }
