package lint

import (
	"cmp"
	"path"
	"strings"
)

// A model finds a file only if something that it has read mentions it. So the files
// are followed breadth first from SKILL.md, by every word that could name one. A word
// that is no exact path counts for each file that it could mean, since calling a file
// unmentioned is worse than missing one.

// trace finds how many mentions away from the first member each other one is.
func trace(members []*member) {
	names := newFileNames(members)
	unreached := 0 // references; the search ends with the last of them
	for _, m := range members[1:] {
		if isReference(m) {
			unreached++
		}
	}
	for queue := members[:1:1]; len(queue) > 0 && unreached > 0; queue = queue[1:] {
		from := queue[0]
		reach := func(m *member) {
			if m.hops > 0 {
				return
			}
			m.hops = from.hops + 1
			queue = append(queue, m)
			if isReference(m) {
				unreached--
			}
		}
		for word := range mentions(from.text) {
			names.follow(path.Dir(from.rel), word, reach)
		}
	}
}

// mentions returns the words of s that could name a file or folder.
func mentions(s string) map[string]bool {
	found := map[string]bool{}
	for word := range strings.FieldsFuncSeq(s, endsMention) {
		word = strings.TrimRight(word, ".*_!?")
		if !strings.ContainsAny(word, "./-") {
			continue
		}
		word = strings.TrimLeft(strings.ReplaceAll(word, "%20", " "), "*_@")
		found[strings.Clone(word)] = true
	}
	return found
}

func endsMention(r rune) bool {
	return r <= ' ' || strings.ContainsRune("\"'`()[]<>,:;|#=，。：、（）", r)
}

// fileNames has a skill's files by all that a text may call them.
type fileNames struct {
	exact map[string]*member
	loose map[string][]*member // by a file's name, a part of that, or a folder above it
}

func newFileNames(members []*member) fileNames {
	n := fileNames{exact: map[string]*member{}, loose: map[string][]*member{}}
	for _, m := range members {
		base := path.Base(m.rel)
		stem := strings.TrimSuffix(base, path.Ext(base))
		lastWord := base[strings.LastIndexByte(base, ' ')+1:]
		family, _, _ := strings.Cut(base, "-")
		names := []string{base, stem, lastWord, family + "-"}
		for dir := path.Dir(m.rel); dir != "."; dir = path.Dir(dir) {
			names = append(names, dir+"/")
		}
		for _, name := range names {
			n.loose[name] = append(n.loose[name], m)
		}
		n.exact[m.rel] = m
	}
	return n
}

// follow calls reach for each file that a word may mean in a text that is in the folder from.
func (n fileNames) follow(from, word string, reach func(*member)) {
	if m := cmp.Or(n.exact[path.Join(from, word)], n.exact[path.Clean(word)]); m != nil {
		reach(m)
		return
	}
	dir, name := path.Split(word)
	meansFolder := name == "" || strings.ContainsAny(name, "*{$")
	switch {
	case meansFolder:
		name = n.folder(from, dir)
	case strings.HasPrefix(word, "../"):
		return
	}
	for _, m := range n.loose[name] {
		reach(m)
	}
	n.loose[name] = n.loose[name][:0] // each list is walked once
}

// folder returns the key of dir: below the folder from if there are files there, and otherwise below the skill's.
func (n fileNames) folder(from, dir string) string {
	if below := path.Join(from, dir) + "/"; n.loose[below] != nil {
		return below
	}
	afterPlaceholder := dir[strings.LastIndexByte(dir, '}')+1:]
	return strings.TrimPrefix(afterPlaceholder, "/")
}
