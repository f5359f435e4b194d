package personal

import (
	"bytes"
	"slices"
)

const maxHeader = 4 << 10

// A table is what a header line says about the lines below it.
type table struct {
	delimiter byte
	columns   []column
}

type column struct {
	holds    Type
	bareName bool
}

// findInTables adds the cells of personal columns, in CSV, TSV and Markdown
// tables. A table ends at the third line in a row with another number of cells.
func findInTables(found []Finding, text []byte) []Finding {
	const mostStrays = 2
	var (
		current table
		strays  int
		cells   [][2]int
		inCells []Finding
		keys    = keyCache{}
	)
	lineEnd := byte('\n')
	if bytes.IndexByte(text, lineEnd) < 0 {
		lineEnd = '\r'
	}
	for start, next := 0, 0; start < len(text); start = next {
		line := row(text[start:], lineEnd, current.delimiter)
		if next = start + len(line) + 1; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if current.columns != nil {
			if cells = split(cells[:0], line, current.delimiter); len(cells) == len(current.columns) {
				for i, c := range current.columns {
					if from, to := cells[i][0], cells[i][1]; c.holds != "" && fits(c.holds, c.bareName, line[from:to]) {
						inCells = append(inCells, Finding{c.holds, start + from, start + to})
					}
				}
				strays = 0
				continue
			}
			if strays++; strays > mostStrays {
				current = table{}
			}
		}
		if next < len(text) && len(line) <= maxHeader {
			if t := header(line, row(bytes.TrimLeft(text[next:min(len(text), next+maxHeader)], "\r\n"), lineEnd, 0), keys); t.columns != nil {
				current, strays = t, 0
			}
		}
	}
	return append(inCells, found...) // first, so that the column names the type
}

// row returns the first line of text. In a table, that runs on while a quoted cell does.
func row(text []byte, lineEnd, delimiter byte) []byte {
	line, _, _ := bytes.Cut(text, []byte{lineEnd})
	if delimiter != 0 && bytes.Count(line, []byte(`"`))%2 == 1 && (line[0] == '"' || bytes.Contains(line, []byte{delimiter, '"'})) {
		quoted := true
		for i := len(line); i < min(len(text), len(line)+maxHeader); i++ {
			if quoted = quoted != (text[i] == '"'); !quoted && text[i] == lineEnd {
				return text[:i]
			} else if !quoted && i == len(text)-1 {
				return text
			}
		}
	}
	return line
}

// header reads line as a table's header, given the line below it. The table has no
// columns unless line is a header and names personal data.
func header(line, below []byte, keys keyCache) (t table) {
	most := 0
	for _, c := range []byte(",;\t|") {
		if n := bytes.Count(line, []byte{c}); n > most {
			most, t.delimiter = n, c
		}
	}
	if most == 0 || len(line) > 32*(most+1) || slices.ContainsFunc([]byte(":={@"), func(c byte) bool { return bytes.IndexByte(line, c) >= 0 }) {
		return table{}
	}
	var room [32][2]int
	cells := split(room[:0], line, t.delimiter)
	sentence := func(c [2]int) bool { return bytes.Count(line[c[0]:c[1]], []byte(" ")) > 3 }
	if bytes.Count(below, []byte{t.delimiter}) < len(cells)-1 && bytes.Count(below, []byte(`"`))%2 == 0 || slices.ContainsFunc(cells, sentence) {
		return table{}
	}
	for i, c := range cells {
		name := line[c[0]:c[1]]
		if holds := keys.typeOf(name); holds != "" {
			if t.columns == nil {
				t.columns = make([]column, len(cells))
			}
			t.columns[i] = column{holds, isBareName(name)}
		}
	}
	return t
}

// split adds the spans of a line's cells, without their quotes and padding.
func split(cells [][2]int, line []byte, delimiter byte) [][2]int {
	from, quoted := 0, false
	for i := 0; i <= len(line); i++ {
		if i < len(line) && (quoted || line[i] != delimiter) {
			// Only a cell that starts with a quotation mark is quoted: 5'11" is not.
			quoted = quoted != (line[i] == '"' && (line[from] == '"' || line[from] == ' ' && line[from+1] == '"'))
			continue
		}
		to := i
		for from < to && oneOf(line[from], ` "`) {
			from++
		}
		for from < to && oneOf(line[to-1], " \"\r") {
			to--
		}
		cells, from = append(cells, [2]int{from, to}), i+1
	}
	return cells
}
