package catalog

import (
	"fmt"
	"html"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
)

// aliases holds the looser ways to name a skill, by folded name, in the order tried. It has their positions in [Snapshot.all].
type aliases [aliasKinds]map[string][]int32

const (
	byName = iota
	bySkipped
	byShortName
	byDirName
	aliasKinds
)

// maxName is the longest name that is folded and tried as an alias.
const maxName = 1024

var separators = strings.NewReplacer(" ", "-", "_", "-")

// Fold returns the form in which two spellings of a name are equal. It also
// undoes the index's escaping, which is the spelling that a model sees.
func Fold(name string) string {
	return separators.Replace(strings.ToLower(norm.NFC.String(html.UnescapeString(strings.TrimSpace(name)))))
}

func (s *Snapshot) buildAliases() aliases {
	a := aliases{byName: make(map[string][]int32, len(s.all))}
	add := func(kind int, name string, at int) {
		if a[kind] == nil {
			a[kind] = map[string][]int32{}
		}
		a[kind][name] = append(a[kind][name], int32(at))
	}
	for at, e := range s.all {
		id := s.id(e)
		name := Fold(id)
		dirName := Fold(e.DirName())
		if e.Skipped {
			add(bySkipped, name, at)
		} else {
			add(byName, name, at)
		}
		if plugin := e.Folder.Plugin; plugin != "" {
			if id == e.Name {
				add(byShortName, Fold(e.ShortName()), at)
			}
			if qualified := Fold(plugin) + ":" + dirName; qualified != name {
				add(byDirName, qualified, at)
			}
		}
		if dirName != name {
			add(byDirName, dirName, at)
		}
		if qualified, ok := e.nameWithSubfolders(); ok {
			add(byDirName, Fold(qualified), at)
		}
	}
	return a
}

// nameWithSubfolders returns "git:push" for the command git/push.md, after its plugin's name if it has one.
func (e *Entry) nameWithSubfolders() (string, bool) {
	if !e.IsCommand() {
		return "", false
	}
	subfolders, inside := strings.CutPrefix(path.Dir(e.File), e.Folder.Dir+"/")
	if !inside {
		return "", false
	}
	name := strings.ReplaceAll(subfolders, "/", ":") + ":" + e.ShortName()
	if plugin := e.Folder.Plugin; plugin != "" {
		return plugin + ":" + name, true
	}
	return name, true
}

// Named returns the skills that name may stand for, whatever the filters say: the
// one with that ID, or else those with the closest kind of alias that any has.
func (v View) Named(name string) []Member {
	for i, level := range v {
		if e := level.exact(name); e != nil {
			if m := (Member{e, name, i}); !v.overridden(m) {
				return []Member{m}
			}
		}
	}
	if len(name) > maxName {
		return nil
	}
	folded := Fold(name)
	var found []Member
	for kind := 0; kind < aliasKinds && found == nil; kind++ {
		for i, level := range v {
			for _, at := range level.aliases()[kind][folded] {
				if m := v.member(i, level.all[at]); !v.overridden(m) {
					found = append(found, m)
				}
			}
		}
	}
	if found == nil {
		return v.withoutPlugin(folded)
	}
	return found
}

// withoutPlugin returns the plain skills that a folded "plugin:skill" may mean. Skills
// that were installed out of a plugin still call each other so. A prefix that the
// view knows, as a plugin or as a root's label, means only its own skills.
func (v View) withoutPlugin(folded string) (found []Member) {
	prefix, name, qualified := strings.Cut(folded, ":")
	if !qualified || prefix == "" {
		return nil
	}
	for i, level := range v {
		for _, at := range level.aliases()[byName][name] {
			e := level.all[at]
			m := v.member(i, e)
			isPlain := e.Folder.Plugin == "" && m.ID == e.Name && !e.IsCommand()
			if isPlain && !v.overridden(m) {
				found = append(found, m)
			}
		}
	}
	if found == nil || v.knowsPrefix(prefix) {
		return nil
	}
	return found
}

func (v View) knowsPrefix(prefix string) bool {
	isPlugin := func(f *Folder) bool { return Fold(f.Plugin) == prefix }
	for _, level := range v {
		for _, l := range level.Layers {
			if Fold(l.Root.Label) == prefix || slices.ContainsFunc(l.Folders, isPlugin) {
				return true
			}
		}
	}
	return false
}

// Candidates returns those of Named that are in the view. So a name that belongs to a hidden skill never falls through to another.
func (v View) Candidates(name string) []Member {
	return slices.DeleteFunc(v.Named(name), func(m Member) bool { return !v[m.Level].keeps(m.Entry, m.ID) })
}

// Find returns the one candidate for name, or an error that says what to ask for instead.
func (v View) Find(name string) (Member, error) {
	found := v.Candidates(name)
	if len(found) == 0 {
		return Member{}, v.whyNot(name)
	}
	if len(found) == 1 && !found[0].Skipped {
		return found[0], nil
	}
	var ids []string
	for _, m := range found {
		if !m.Skipped {
			ids = append(ids, m.ID)
		}
	}
	if ids == nil {
		return Member{}, found[0].Err()
	}
	return Member{}, fmt.Errorf("%w: several skills go by that name. Ask for one of: %s", diag.ErrNotFound, text.Some(ids, 10))
}

// whyNot returns the error for a name that stands for no skill.
func (v View) whyNot(name string) error {
	if v.inDisabledPlugin(name) {
		return disabledError{}
	}
	// A folder that could not be entered may have been this skill.
	for i, level := range v {
		for _, l := range level.Layers {
			for _, n := range l.Notes {
				if n.Severity != diag.Error || len(l.Folders) == 0 || !strings.EqualFold(path.Base(n.Path), name) {
					continue
				}
				e := skipped(l.Folders[0], walk.Place{Via: n.Path, Dir: n.Path, File: n.Path + "/" + walk.FileName}, n)
				if v.Shows(Member{e, e.Name, i}) {
					return e.Err()
				}
			}
		}
	}
	return &notFound{sync.OnceValue(func() []string { return v.near(Fold(text.Clip(name, 64))) })}
}
