package lint

import (
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/skills/skills"
	"github.com/skills/skills/internal/core/parallel"
)

const ignoreWord = "skills-lint-ignore"

// ignoreComment captures the comment's opening, "-file" if it is there, and the codes.
var ignoreComment = regexp.MustCompile(`(<!--|#+|//+|/\*+|--|;+|::|\b(?i:rem))[ \t]*` +
	ignoreWord + `(-file)?:?[ \t]*(\w*(?:-\w+|[ \t]*,[ \t]*\w+)*)`)

// ApplyComments returns the findings that no comment in their files silences.
// "skills-lint-ignore CODE" covers its own line, or the next if it stands alone.
// "skills-lint-ignore-file CODE" covers the file.
//
// [Check] heeds no comment, so a skill's author has no say in a gate that is built on it.
func ApplyComments(findings []skills.Diagnostic) []skills.Diagnostic {
	var paths []string
	for _, d := range findings {
		paths = append(paths, d.Path)
	}
	slices.Sort(paths)
	paths = slices.Compact(paths)
	all := make([]silences, len(paths))
	parallel.For(len(paths), runtime.GOMAXPROCS(0), func(i int) { all[i] = readSilences(paths[i]) })

	var kept []skills.Diagnostic
	for _, d := range findings {
		i, _ := slices.BinarySearch(paths, d.Path)
		s := all[i]
		if s.covers[silence{d.Line, d.Code}] || s.covers[silence{wholeFile, d.Code}] {
			continue
		}
		if s.mistaken > 0 {
			d.Fix += fmt.Sprintf(" The %s comment on line %d names no known rule.", ignoreWord, s.mistaken)
		}
		kept = append(kept, d)
	}
	return kept
}

const wholeFile = -1

type silence struct {
	line int // or wholeFile
	code string
}

// silences are what one file's comments ask for.
type silences struct {
	covers   map[silence]bool
	mistaken int // the line of a comment with an unknown rule
}

func readSilences(path string) silences {
	source, err := readSettings(path, maxSkillFile)
	if err != nil || !strings.Contains(source, ignoreWord) {
		return silences{} // what cannot be read silences nothing
	}
	s := silences{covers: map[silence]bool{}}
	var waiting []string // codes, for the next line with something else on it
	number := 0
	for line := range strings.Lines(source) {
		number++
		standsAlone := strings.TrimSpace(line) == ""
		if m := findIgnoreComment(line); m != nil {
			standsAlone = strings.TrimSpace(line[:m[2]]) == ""
			isForFile := m[4] >= 0
			for code := range strings.SplitSeq(line[m[6]:m[7]], ",") {
				code = strings.TrimSpace(code)
				if _, ok := rule(code); !ok {
					s.mistaken = number
				} else if isForFile {
					s.covers[silence{wholeFile, code}] = true
				} else {
					s.covers[silence{number, code}] = true
					waiting = append(waiting, code)
				}
			}
		}
		if standsAlone {
			continue
		}
		for _, code := range waiting {
			s.covers[silence{number, code}] = true
		}
		waiting = nil
	}
	return s
}

func findIgnoreComment(line string) []int {
	if !strings.Contains(line, ignoreWord) {
		return nil
	}
	m := ignoreComment.FindStringSubmatchIndex(line)
	if m == nil {
		return nil
	}
	inCodeSpan := strings.Count(line[:m[2]], "`")%2 == 1 // an example, not a comment
	if inCodeSpan {
		return nil
	}
	return m
}
