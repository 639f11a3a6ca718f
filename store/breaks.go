package store

import (
	"bytes"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/skills/skills/internal/core/roots"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
)

// An install takes a skill's folder out of its source. What it then lacks, or can
// no longer reach, does not stop it, but is named in the report.

const (
	lfsPointer    = "version https://git-lfs.github.com/spec/v1"
	maxLFSPointer = 1024
	isSubmodule   = "it is a submodule, which is not fetched"
	pluginRoot    = "CLAUDE_PLUGIN_ROOT"
)

// nameGaps names what c has in its source and not in its copy.
func (s *selection) nameGaps(c candidate) {
	for _, p := range c.withheld {
		s.skip(filepath.Join(c.dir, p), "it is not copied, since a link leads from there to what is withheld")
	}
	for _, p := range c.dangling {
		s.skip(filepath.Join(c.dir, p), "it is not copied, since it is a link that is broken or leaves the source")
	}
	for _, p := range c.files.paths() {
		f := c.files[p]
		switch {
		case f.mode.IsDir() && s.checkout.Commit != "": // git has no other empty folder
			s.skip(filepath.Join(c.dir, p), isSubmodule)
		case len(f.data) < maxLFSPointer && bytes.HasPrefix(f.data, []byte(lfsPointer)):
			gap := Gap{Kind: "git LFS pointers, which are not the files that they stand for", Group: c.name, Subject: p}
			s.skipAs(gap, filepath.Join(c.dir, p), "it is a git LFS pointer, and not the file that it stands for")
		}
	}
}

// nameSubmodules names those outside the chosen skills, which may hold more skills.
func (s *selection) nameSubmodules(empty []string, chosen []offered) {
	if s.checkout.Commit == "" {
		return
	}
	for _, dir := range empty {
		holds := func(skill offered) bool { return strings.HasPrefix(dir, skill.info.Dir+string(filepath.Separator)) }
		if !slices.ContainsFunc(chosen, holds) {
			s.skip(dir, isSubmodule)
		}
	}
}

// nameBreaks names the references and prerequisites that will fail once these skills are installed.
func (s *selection) nameBreaks(taken []candidate) {
	dirs := map[string]string{} // in the checkout, by installed folder
	for _, c := range taken {
		if c.err == nil {
			dirs[c.name] = c.dir
		}
	}
	for _, c := range taken {
		s.nameReferences(c, dirs)
		for _, name := range c.needs.Skills {
			folder := s.lock.folderFor(name[strings.LastIndexByte(name, ':')+1:])
			if dirs[folder] == "" && !exists(filepath.Join(s.dir, folder)) {
				s.skip(c.dir, c.name+" requires the skill "+name+", which is not installed with it")
			}
		}
		for _, program := range c.needs.Programs {
			if _, err := exec.LookPath(program); err != nil {
				s.skip(c.dir, c.name+" requires the program "+program+", which is not in PATH")
			}
		}
	}
}

func (s *selection) nameReferences(c candidate, dirs map[string]string) {
	tops := s.topsOf(c.dir)
	named := map[string]bool{}
	for _, p := range c.files.paths() {
		data := c.files[p].data
		if withhold.InSkill(p) || walk.InDependency(p) || bytes.IndexByte(data, 0) >= 0 {
			continue
		}
		for _, ref := range pathsIn(text.Borrow(data)) {
			if named[ref] {
				continue
			}
			var why string
			switch {
			case strings.Contains(ref, pluginRoot):
				why = "which is set only within its plugin"
			case strings.Contains(ref, "../"):
				if s.losesRelative(c, p, ref, dirs) {
					why = "which is outside the skill and is not installed there"
				}
			case walk.IsSkillFile(p) && isFromTop(c, ref, tops):
				why = "which is a path in its source, and not in the installed skill"
			}
			if why != "" {
				named[ref] = true
				gap := Gap{Kind: "references, each of " + why, Group: c.name, Subject: ref}
				s.skipAs(gap, filepath.Join(c.dir, p), "it refers to "+ref+", "+why)
			}
		}
	}
}

// pathsIn returns the words of a text that could be paths, once each.
func pathsIn(s string) (paths []string) {
	const longest = 1024
	isGap := func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("\"'`()[]<>,;|#=*，。：、（）", r)
	}
	seen := map[string]bool{}
	for word := range strings.FieldsFuncSeq(s, isGap) {
		isPath := strings.Contains(word, "/") && !strings.Contains(word, "://")
		isVariable := strings.Contains(word, "$"+pluginRoot) || strings.Contains(word, "${"+pluginRoot)
		if !isPath && !isVariable || len(word) > longest {
			continue
		}
		word = strings.TrimLeft(strings.TrimRight(word, ":!?\\"), "@!")
		if !strings.HasSuffix(word, "/..") {
			word = strings.TrimRight(word, ".")
		}
		if !seen[word] {
			seen[word] = true
			paths = append(paths, word)
		}
	}
	return paths
}

// losesRelative reports whether ref, in c's file from, leads to something in the
// source that it will not lead to from the installed skill.
func (s *selection) losesRelative(c candidate, from, ref string, dirs map[string]string) bool {
	if first, rest, _ := strings.Cut(ref, "/"); first == "" || strings.ContainsAny(first, "${}") {
		ref = rest // it starts with a variable for the folder, or after a command that gives it
	}
	if plain, err := url.PathUnescape(ref); err == nil {
		ref = plain
	}
	// Authors count from the file, or from the skill.
	for _, base := range []string{path.Dir(from), "."} {
		rel := path.Join(base, ref)
		target := filepath.Join(c.dir, rel)
		if !isWithin(s.checkout.Dir, target) || !exists(target) {
			continue
		}
		if filepath.IsLocal(rel) || path.Base(rel) == ".." { // its own file, or no particular one
			return false
		}
		installed := path.Join(c.name, rel)
		sibling, rest, _ := strings.Cut(installed, "/")
		if dir, taken := dirs[sibling]; taken {
			return filepath.Join(dir, rest) != target
		}
		return !filepath.IsLocal(installed) || !exists(filepath.Join(s.dir, installed))
	}
	return false
}

// topsOf returns the folders above a skill from which its author may count a path: its plugin's and the source's.
func (s *selection) topsOf(dir string) (tops []string) {
	for dir != s.checkout.Dir {
		dir = filepath.Dir(dir)
		if !isWithin(s.checkout.Dir, dir) {
			break
		}
		if dir == s.checkout.Dir || roots.HasManifest(filepath.ToSlash(dir)) {
			tops = append(tops, dir)
		}
	}
	return tops
}

// isFromTop reports whether ref is a file below one of tops, and none of c's.
// A hidden or bare name is more likely that of a file in the user's project.
func isFromTop(c candidate, ref string, tops []string) bool {
	ref = path.Clean(ref)
	_, own := c.files[ref]
	isGeneric := strings.HasPrefix(ref, ".") || !strings.Contains(ref, "/")
	if own || isGeneric || !filepath.IsLocal(ref) {
		return false
	}
	return slices.ContainsFunc(tops, func(top string) bool {
		info, err := os.Lstat(filepath.Join(top, ref))
		return err == nil && !info.IsDir()
	})
}
