package track

import (
	"bytes"
	"slices"
)

// A table is the most recent delimited table in a text. It stays current across lines
// that do not fit it, such as a page break.
type table struct {
	delimiter byte
	columns   []*field
	cells     [][]byte
	row       []byte
}

// mostColumns is as wide as a spreadsheet can be. A wider row is read as prose.
const mostColumns = 16 << 10

// split cuts the row at text[at:] into t.cells, at most one too many, and returns its end.
// encoding/csv cannot serve: it copies every cell, and cannot start mid-text.
func (t *table) split(text []byte, at int, delimiter byte) (next int) {
	t.cells = t.cells[:0]
	for {
		start := at
		if at < len(text) && text[at] == '"' {
			at = closingQuote(text, at)
		}
		for at < len(text) && text[at] != delimiter && text[at] != '\n' {
			at++
		}
		if len(t.cells) <= mostColumns {
			t.cells = append(t.cells, trimCell(text[start:at]))
		}
		if at == len(text) || text[at] == '\n' {
			return min(at+1, len(text))
		}
		at++
	}
}

// closingQuote returns the end of the quoted cell at text[open:], or open.
func closingQuote(text []byte, open int) int {
	const longestCell = 16 << 10
	text = text[:min(len(text), open+longestCell)]
	for at := open + 1; ; at++ {
		n := bytes.IndexByte(text[at:], '"')
		if n < 0 {
			return open
		}
		if at += n + 1; at == len(text) || text[at] != '"' {
			return at
		}
	}
}

func trimCell(cell []byte) []byte {
	for len(cell) > 0 && (cell[0] <= ' ' || cell[0] == '"') {
		cell = cell[1:]
	}
	for n := len(cell); n > 0 && (cell[n-1] <= ' ' || cell[n-1] == '"'); n-- {
		cell = cell[:n-1]
	}
	return cell
}

// startTable reads the line at text[at:] if a table starts there.
func (r *reader) startTable(text []byte, at int, t *table) (end int, ok bool) {
	line, _ := lineAt(text, at)
	for _, delimiter := range []byte("\t|;,") {
		if !delimits(line, delimiter) {
			continue
		}
		if end = t.split(text, at, delimiter); len(t.cells) > mostColumns {
			continue
		}
		columns, filled, named := make([]*field, len(t.cells)), 0, 0
		for i, cell := range t.cells {
			if columns[i] = r.field(cell); columns[i].plain {
				named++
			}
			filled += min(len(cell), 1)
		}
		header := 2*named >= filled || slices.ContainsFunc(columns, (*field).isUnspacedHeading)
		below := len(text) - len(bytes.TrimLeft(text[end:], "\r\n"))
		if rule, next := lineAt(text, below); isRule(rule) && bytes.IndexByte(rule, delimiter) < 0 {
			below = next
		}
		if t.split(text, below, delimiter); len(t.cells) != len(columns) || filled < 2 || !header && filled < 3 {
			continue
		}
		t.delimiter, t.columns = delimiter, columns
		if header && named == filled {
			return end, true
		}
		return r.doubtfulHeader(text, at, t, header), true
	}
	return 0, false
}

// isRule reports whether a line is one that psql or mysql draws under the column names.
func isRule(line []byte) bool {
	return len(line) >= 3 && len(bytes.TrimLeft(line, "-+= ")) == 0
}

// withLineFeeds returns text with line feeds, if its lines end in carriage returns alone.
func withLineFeeds(text []byte) []byte {
	if bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	return bytes.ReplaceAll(text, []byte("\r"), []byte("\n"))
}

// doubtfulHeader reads a first row in which some cells may be data.
func (r *reader) doubtfulHeader(text []byte, at int, t *table, header bool) (end int) {
	end = t.split(text, at, t.delimiter)
	for i, cell := range t.cells {
		if !header {
			t.columns[i] = &field{}
		} else if t.columns[i].acceptKey(); !t.columns[i].plain {
			r.prose(cell, r.unnamed)
		}
	}
	if !header {
		r.row(text, at, t)
	}
	return end
}

// delimits tells a delimiter from punctuation, which has a space after it and
// many words around it.
func delimits(line []byte, delimiter byte) bool {
	first := bytes.IndexByte(line, delimiter)
	if first < 0 || first == len(line)-1 {
		return false
	}
	if delimiter == '\t' || delimiter == '|' || line[first+1] != ' ' {
		return true
	}
	return bytes.Count(line, []byte(" ")) <= 2*bytes.Count(line, []byte{delimiter})
}

// row reads the line at text[at:] if it fits t.
func (r *reader) row(text []byte, at int, t *table) (end int, ok bool) {
	const fewestCells, shortestRow = 4, 20
	if t.columns == nil {
		return 0, false
	}
	if end = t.split(text, at, t.delimiter); len(t.cells) != len(t.columns) {
		return 0, false
	}
	var rec record
	t.row = t.row[:0]
	r.records.begin()
	defer r.records.end(false)
	for i, cell := range t.cells {
		if r.records.field(r.hasher, t.columns[i], cell, false); len(cell) > shortestBlob && (cell[0] == '{' || cell[0] == '[') {
			r.leaf(bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`)), t.columns[i], &rec)
			r.text.Window(cell, 0, maxPrint)
		} else {
			r.value(cell, t.columns[i], &rec)
		}
		t.row = append(t.row, r.text.Bytes[:min(len(r.text.Bytes), maxPrint-len(t.row))]...)
	}
	r.finish(&rec)
	if r.in = r.unnamed; len(t.cells) >= fewestCells && len(t.row) >= shortestRow {
		r.remember(t.row, kindRow)
	}
	return end, true
}
