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
// tables. A table ends at the first line with another number of cells.
func findInTables(found []Finding, text []byte) []Finding {
	var (
		current table
		cells   [][2]int
		inCells []Finding
		keys    = keyCache{}
	)
	for start := 0; start < len(text); {
		line, _, _ := bytes.Cut(text[start:], []byte("\n"))
		next := start + len(line) + 1
		if current.columns != nil && len(bytes.TrimSpace(line)) > 0 {
			if cells = split(cells[:0], line, current.delimiter); len(cells) != len(current.columns) {
				current = table{}
			}
			for i, c := range current.columns {
				if from, to := cells[i][0], cells[i][1]; c.holds != "" && fits(c.holds, c.bareName, line[from:to]) {
					inCells = append(inCells, Finding{c.holds, start + from, start + to})
				}
			}
		}
		if current.columns == nil && next < len(text) && len(line) <= maxHeader {
			current = header(line, text[next:], keys)
		}
		start = next
	}
	return append(inCells, found...) // first, so that the column names the type
}

func header(line, rest []byte, keys keyCache) (t table) {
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
	below, _, _ := bytes.Cut(bytes.TrimLeft(rest[:min(len(rest), maxHeader)], "\r\n"), []byte("\n"))
	sentence := func(c [2]int) bool { return bytes.Count(line[c[0]:c[1]], []byte(" ")) > 3 }
	if bytes.Count(below, []byte{t.delimiter}) < len(cells)-1 || slices.ContainsFunc(cells, sentence) {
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
			quoted = quoted != (line[i] == '"')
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
