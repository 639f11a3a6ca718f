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
	offset   int // of the section in whole
}

// Select returns the part of s, the file at path, that fragment names: "" for
// all, a heading, "*" for the outline, "page=N", or "heading&page=N". Pages hold size tokens at most.
func Select(path, s string, markdown bool, fragment string, size int) (*Part, error) {
	p := &Part{Text: s, ref: path + "#", whole: s}
	heading, page := splitFragment(fragment)
	room := text.Cost(size) * text.Token
	if markdown && (heading != "" || text.Fit(s, room) < len(s)) {
		p.sections = Sections(s)
	}
	if heading != "" {
		if err := p.narrow(heading); err != nil {
			return nil, err
		}
	}

	ends := p.cut(room)
	p.Pages = len(ends) - 1
	p.Page = max(page, 1)
	if p.Page > p.Pages {
		return nil, fmt.Errorf("%w: the last page is %d", diag.ErrNotFound, p.Pages)
	}
	p.shown = p.Text[ends[p.Page-1]:ends[p.Page]]
	if page > 0 {
		p.Text = p.shown
	}
	return p, nil
}

// splitFragment returns the heading and the page that a fragment names. page is 0 if it names none.
func splitFragment(fragment string) (heading string, page int) {
	start := strings.LastIndex("&"+fragment, "&page=")
	if start < 0 {
		return fragment, 0
	}
	page, err := strconv.Atoi(fragment[start+len("page="):])
	if err != nil {
		return fragment, 0
	}
	return strings.TrimSuffix(fragment[:start], "&"), max(page, 1)
}

// narrow makes p the section that heading names, or else the outline.
func (p *Part) narrow(heading string) error {
	section, found := Find(p.sections, heading)
	switch {
	case found:
		p.Text = p.whole[section.Start:section.End]
		p.offset = section.Start
		p.ref += section.Anchor + "&"
		p.sections = slices.DeleteFunc(p.sections, func(s Section) bool { return s.Start <= section.Start || s.Start >= section.End })
		return nil
	case len(p.sections) == 0:
		return fmt.Errorf("%w: the file has no sections. Read it without #", diag.ErrNotFound)
	case heading == "*" || heading == "outline":
		p.Text = p.outline(len(p.sections))
		p.ref += "*&"
		p.sections = nil
		return nil
	case len(p.sections) == maxSections:
		return fmt.Errorf("%w: %s", diag.ErrTooLarge, tooManySections)
	}
	return fmt.Errorf("%w. The sections:\n%s", diag.ErrNotFound, strings.TrimSpace(p.outline(maxOutline)))
}

// cut returns 0 and the end of each page of p.Text. An empty text has one page.
func (p *Part) cut(room text.Cost) []int {
	ends := []int{0}
	for start := 0; ; {
		start = p.pageEnd(start, room)
		ends = append(ends, start)
		if start == len(p.Text) {
			return ends
		}
	}
}

// pageEnd returns where a page of p.Text ends: at a section, or else a line, that leaves it over half full.
func (p *Part) pageEnd(start int, room text.Cost) int {
	full := start + text.Fit(p.Text[start:], room)
	if full == len(p.Text) {
		return full
	}
	half := (start + full) / 2
	sectionStart := func(i int) int { return p.sections[i].Start - p.offset }
	last := sort.Search(len(p.sections), func(i int) bool { return sectionStart(i) > full }) - 1
	if last >= 0 && sectionStart(last) > half {
		return sectionStart(last)
	}
	if line := start + strings.LastIndexByte(p.Text[start:full], '\n') + 1; line > half {
		return line
	}
	return full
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
		if atLevel[s.Level] > 0 {
			atLevel[s.Level]--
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
