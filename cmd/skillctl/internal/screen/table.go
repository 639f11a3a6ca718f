package screen

import (
	"slices"
	"strings"

	"github.com/skills/skills/internal/core/text"
)

// A table is a grid wherever one fits. Only its last column gives way, so names, IDs
// and numbers are never cut. A few long names do not widen the first column for all:
// each gets a row to itself. Where no grid fits, each record becomes a few rows.

// A Fit says what becomes of a table's last column when a terminal is too narrow for it.
type Fit int

// The fits.
const (
	Keep Fit = iota // it stays whole, as a path must
	Cut             // it is cut, and marked so
	Wrap            // it goes on in further rows
)

const (
	gap       = 2
	leastLast = 16 // columns, below which cut or wrapped text is of no use
)

// A Table is rows of cells, each of which is shown on one line.
type Table struct {
	Titles []string // nil for a table without a heading
	Last   Fit
	Indent int

	rows [][]Span
}

// Row adds a row of plain cells.
func (t *Table) Row(cells ...string) {
	spans := make([]Span, len(cells))
	for i, cell := range cells {
		spans[i].Text = cell
	}
	t.StyledRow(spans...)
}

// StyledRow adds a row. All rows have the same number of cells.
func (t *Table) StyledRow(cells ...Span) {
	for i, cell := range cells {
		if strings.ContainsAny(cell.Text, "\n\t") {
			cell.Text = text.Line(cell.Text)
		}
		cells[i].Text = safe(cell.Text)
	}
	t.rows = append(t.rows, cells)
}

// IsEmpty reports whether t has no rows.
func (t *Table) IsEmpty() bool { return len(t.rows) == 0 }

// Table adds t. A table without rows adds nothing.
func (p *Page) Table(t *Table) {
	if t.IsEmpty() {
		return
	}
	rows := t.rows
	if t.Titles != nil {
		var heading []Span
		for _, title := range t.Titles {
			heading = append(heading, Bold.Of(title))
		}
		rows = slices.Concat([][]Span{heading}, rows)
	}
	widths := make([]int, len(rows[0]))
	measured := len(widths)
	if !p.IsTerminal() {
		measured-- // nothing depends on the last column, which holds most of the text
	}
	for _, row := range rows {
		for i, cell := range row[:measured] {
			widths[i] = max(widths[i], columnsOf(cell.Text))
		}
	}
	if p.IsTerminal() && !t.narrow(widths, p.width) {
		for _, row := range t.rows {
			p.record(t, row)
		}
		return
	}
	for _, row := range rows {
		p.gridRow(t, row, widths)
	}
}

// narrow changes the first and last of widths so that a grid fits, and reports whether one does.
func (t *Table) narrow(widths []int, width int) bool {
	last := len(widths) - 1
	room := width - t.Indent - gap*last // for the first and last columns
	for _, w := range widths[1:last] {
		room -= w
	}
	wanted := widths[last]
	least := widths[last]
	if t.Last != Keep {
		wanted = min(wanted, width/2)
		least = min(least, max(leastLast, width/3))
	}
	if widths[0]+wanted > room {
		widths[0] = t.firstWidth(room - wanted)
	}
	widths[last] = room - widths[0]
	return widths[last] >= least
}

// firstWidth returns a width that holds the cells that fit in room, and at least three in four of all.
func (t *Table) firstWidth(room int) int {
	widths := make([]int, len(t.rows))
	for i, row := range t.rows {
		widths[i] = columnsOf(row[0].Text)
	}
	slices.Sort(widths)
	fitting, _ := slices.BinarySearch(widths, room+1)
	width := widths[max(fitting-1, (len(widths)-1)*3/4)]
	if t.Titles != nil {
		return max(width, columnsOf(t.Titles[0]))
	}
	return width
}

func (p *Page) gridRow(t *Table, row []Span, widths []int) {
	last := len(row) - 1
	column := t.Indent // where the next cell starts
	owed := t.Indent   // spaces, which are written only if something follows them
	for i, cell := range row[:last] {
		p.pad(owed)
		p.paint(cell.Style, cell.Text)
		column += widths[i] + gap
		owed = widths[i] + gap - columnsOf(cell.Text)
		if owed < gap {
			p.Blank()
			owed = column
		}
	}
	if row[last].Text == "" {
		p.Blank()
		return
	}
	p.pad(owed)
	p.lastCell(t.Last, row[last], column)
}

// lastCell ends a row, of which column columns have been written.
func (p *Page) lastCell(fit Fit, cell Span, column int) {
	room := p.width - column
	switch {
	case !p.IsTerminal() || fit == Keep:
		p.paint(cell.Style, cell.Text)
	case fit == Cut:
		p.paint(cell.Style, cut(cell.Text, room))
	default:
		all := join([]Span{cell})
		for i, row := range all.wrap(extent{0, len(all.text)}, room, room) {
			if i > 0 {
				p.Blank()
				// A word that is too long for the column starts further left.
				width := columnsOf(all.text[row.start:row.end])
				p.pad(max(min(column, p.width-width), gap))
			}
			p.paintExtent(all, row)
		}
	}
	p.Blank()
}

// record adds a row as a wrapped line of cells, each with its title. A cell that is cut gets a line of its own.
func (p *Page) record(t *Table, row []Span) {
	last := len(row) - 1
	room := p.width - t.Indent - gap
	spans := []Span{{Text: strings.Repeat(" ", t.Indent)}}
	for i, cell := range row {
		isEmpty := cell.Text == "" || cell.Text == "-" && i > 0
		if isEmpty || i == last && t.Last == Cut {
			continue
		}
		cell = t.titled(i, cell)
		cell.Whole = columnsOf(cell.Text) <= room || i == last && t.Last == Keep
		if i == 0 && cell.Style == 0 {
			cell.Style = Bold
		}
		spans = append(spans, cell, Span{Text: "  "})
	}
	p.Line(spans...)

	if t.Last == Cut && row[last].Text != "" {
		p.pad(t.Indent + gap)
		p.lastCell(Cut, t.titled(last, row[last]), t.Indent+gap)
	}
}

func (t *Table) titled(column int, cell Span) Span {
	if t.Titles != nil {
		cell.Text = strings.ToLower(t.Titles[column]) + ": " + cell.Text
	}
	return cell
}
