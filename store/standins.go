package store

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/skills/skills/internal/core/outline"
	"github.com/skills/skills/internal/core/text"
	"github.com/skills/skills/internal/core/walk"
	"github.com/skills/skills/internal/core/withhold"
	"github.com/skills/skills/internal/support/local"
)

// belowRoot returns an absolute path as one from the top of its volume, with slashes.
func belowRoot(abs string) string {
	return strings.TrimPrefix(filepath.ToSlash(abs[len(filepath.VolumeName(abs)):]), "/")
}

// standIns returns what the Markdown among files leads to outside their folder, live, by [belowRoot].
func standIns(live string, files content) content {
	o := outside{live: live, tried: map[string]bool{}, found: content{}}
	for name, f := range files {
		if walk.IsMarkdown(name) {
			o.follow(filepath.Dir(filepath.Join(live, name)), text.Borrow(f.data))
		}
	}
	return o.found
}

// An outside collects stand-ins for the files around the folder live.
type outside struct {
	live  string
	tried map[string]bool // whether each path exists
	found content
}

var (
	pathWord = regexp.MustCompile("[^\\s\"'`()<>\\[\\]#*]+")
	nameWord = regexp.MustCompile(`[a-z0-9-]+`)
)

// follow tries each path in a file of the folder dir wherever lint may look for it.
func (o *outside) follow(dir, markdown string) {
	for _, link := range outline.Links(markdown) {
		if u, err := url.Parse(link.To); err == nil {
			o.tryUpward(dir, u.Path)
		}
	}
	for line := range strings.Lines(markdown) {
		if !strings.Contains(line, "/") {
			continue
		}
		bases := o.basesFor(line)
		for _, word := range pathWord.FindAllString(line, -1) {
			ref := strings.TrimRight(word, ".,;:!?")
			o.tryUpward(dir, ref)
			if !strings.Contains(ref, "/") || !filepath.IsLocal(ref) {
				continue
			}
			for _, base := range bases {
				o.try(base, ref)
			}
		}
	}
}

// tryUpward tries a path that goes up a folder, from its file's folder and from the skill's.
func (o *outside) tryUpward(dir, ref string) {
	if at := strings.Index(ref, "../"); at >= 0 {
		o.try(dir, ref[at:])
		o.try(o.live, ref[at:])
	}
}

// basesFor returns the folders above the skill, and the first few of its siblings that a line names.
func (o *outside) basesFor(line string) []string {
	const levels, most = 4, 20
	var bases []string
	for dir := o.live; len(bases) < levels; {
		dir = filepath.Dir(dir)
		bases = append(bases, dir)
	}
	parent := bases[0]
	for _, word := range nameWord.FindAllString(line, -1) {
		if len(bases) < most && o.try(parent, word) {
			bases = append(bases, filepath.Join(parent, word))
		}
	}
	return bases
}

// try adds a stand-in for ref from base, and reports whether there is such a file outside the skill.
func (o *outside) try(base, ref string) bool {
	target := filepath.Join(base, ref)
	if exists, known := o.tried[target]; known {
		return exists
	}
	if isWithin(o.live, target) || belowRoot(target) == "" || withhold.Credential(ref) {
		return false
	}
	f, exists := standIn(target)
	o.tried[target] = exists
	if exists {
		o.found[belowRoot(target)] = f
	}
	return exists
}

// standIn returns as much of a file as lint looks at: that it exists and, for Markdown, its headings.
func standIn(target string) (f file, exists bool) {
	info, err := os.Stat(target)
	if err != nil {
		return file{}, false
	}
	if info.IsDir() {
		return file{mode: fs.ModeDir | 0o755}, true
	}
	isReadable := info.Mode().IsRegular() && info.Size() <= maxEdit && !local.LinksToWithheld(target)
	if !walk.IsMarkdown(target) || !isReadable {
		return plainFile(nil), true
	}
	data, _ := os.ReadFile(target) // one that cannot be read has no headings
	return plainFile(data), true
}
