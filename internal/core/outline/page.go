package outline

import (
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/skills/skills/internal/core/diag"
	"github.com/skills/skills/internal/core/text"
)

const tooManySections = "only the first 100,000 sections of a file have names. Read the rest by pages, from #page=1"

// A Part is all of a text, or the section of it that a fragment names, in pages.
type Part struct {
	Text  string // the section, or the one page that was asked for
	Page  int    // the page to show, from 1
	Pages int

	shown    string
	ref      string // what to read for this part, up to its page number
	sections []Section
	whole    string
}

// Select returns the part of s, the file at path, that fragment names: "" for
// all, a heading, "*" for the outline, "page=N", or "heading&page=N". Pages hold size tokens at most.
func Select(path, s string, markdown bool, fragment string, size int) (*Part, error) {
	p := &Part{Text: s, Page: 1, Pages: 1, ref: path + "#", whole: s}
	heading, page := fragment, 0
	if i := strings.LastIndex("&"+fragment, "&page="); i >= 0 {
		if n, err := strconv.Atoi(fragment[i+len("page="):]); err == nil {
			heading, page = fragment[:max(i-1, 0)], max(n, 1)
		}
	}
	room := text.Cost(size) * text.Token
	if markdown && (heading != "" || text.Fit(s, room) < len(s)) {
		p.sections = Sections(s)
	}
	start := 0
	if heading != "" {
		section, ok := Find(p.sections, heading)
		switch {
		case ok:
			start, p.Text, p.ref = section.Start, s[section.Start:section.End], p.ref+section.Anchor+"&"
			p.sections = slices.DeleteFunc(p.sections, func(s Section) bool { return s.Start <= start || s.Start >= section.End })
		case len(p.sections) == 0:
			return nil, fmt.Errorf("%w: the file has no sections. Read it without #", diag.ErrNotFound)
		case heading == "*" || heading == "outline":
			p.Text, p.ref, p.sections = p.outline(len(p.sections)), p.ref+"*&", nil
		case len(p.sections) == maxSections:
			return nil, fmt.Errorf("%w: %s", diag.ErrTooLarge, tooManySections)
		default:
			return nil, fmt.Errorf("%w. The sections:\n%s", diag.ErrNotFound, strings.TrimSpace(p.outline(maxOutline)))
		}
	}
	ends := p.cut(start, room)
	p.Pages, p.Page = len(ends)-1, max(page, 1)
	if p.Page > p.Pages {
		return nil, fmt.Errorf("%w: the last page is %d", diag.ErrNotFound, p.Pages)
	}
	p.shown = p.Text[ends[p.Page-1]:ends[p.Page]]
	if page > 0 {
		p.Text = p.shown
	}
	return p, nil
}

// cut returns 0 and the end of each page of p.Text, which is at offset in its
// file. A page ends at a section, or else a line, that leaves it half full or more.
func (p *Part) cut(offset int, room text.Cost) []int {
	ends := []int{0}
	for at := 0; at < len(p.Text) || len(ends) == 1; ends = append(ends, at) {
		n := text.Fit(p.Text[at:], room)
		if at+n < len(p.Text) {
			i := sort.Search(len(p.sections), func(i int) bool { return p.sections[i].Start-offset > at+n }) - 1
			if line := strings.LastIndexByte(p.Text[at:at+n], '\n') + 1; i >= 0 && p.sections[i].Start-offset > at+n/2 {
				n = p.sections[i].Start - offset - at
			} else if line > n/2 {
				n = line
			}
		}
		at += n
	}
	return ends
}

// Shown returns the text of the page to show.
func (p *Part) Shown() string { return p.shown }

// Notice tells the model how to get the rest, or is "" if there is only one page.
func (p *Part) Notice() string {
	if p.Pages == 1 {
		return ""
	}
	s := fmt.Sprintf("This is page %d of %d.", p.Page, p.Pages)
	if p.Page < p.Pages {
		s += fmt.Sprintf(` For the next, read the path "%spage=%d" of this skill.`, text.Path(p.ref), p.Page+1)
	}
	if p.Page == 1 && len(p.sections) > 0 {
		s += " Or put one of these sections after the #:\n" + p.outline(maxOutline)
	}
	return strings.TrimSuffix(s, "\n") + "\n"
}

// maxOutline is how many sections come unasked.
const maxOutline = 60

// outline lists up to n sections with their costs, leaving out the deepest first.
func (p *Part) outline(n int) string {
	var atLevel [7]int
	for _, s := range p.sections {
		atLevel[s.Level]++
	}
	left := n
	for level := range atLevel {
		atLevel[level] = min(atLevel[level], left)
		left -= atLevel[level]
	}
	var b strings.Builder
	for _, s := range p.sections {
		if atLevel[s.Level]--; atLevel[s.Level] >= 0 {
			fmt.Fprintf(&b, "%s#%s (%d tokens)\n", strings.Repeat("  ", s.Level-1), s.Anchor, text.Tokens(p.whole[s.Start:s.End]))
		}
	}
	if len(p.sections) > n {
		fmt.Fprintf(&b, "and %d more: #* lists all\n", len(p.sections)-n)
	}
	if len(p.sections) == maxSections {
		b.WriteString(tooManySections + "\n")
	}
	return b.String()
}
