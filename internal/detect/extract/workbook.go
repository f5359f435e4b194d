package extract

import (
	"bytes"
	"regexp"
	"strconv"
	"time"
)

// A workbook holds the parts of a spreadsheet that refer to one another, until its
// archive has been read.
type workbook struct{ sheets, strings, styles [][]byte }

var workbookRoot = regexp.MustCompile(rootTag + `(worksheet|sst|styleSheet)[\s>]`)

// take keeps part if it belongs to a workbook.
func (b *workbook) take(part []byte) bool {
	root := workbookRoot.FindSubmatch(part[:min(len(part), 256)])
	switch {
	case root == nil:
		return false
	case string(root[1]) == "worksheet":
		b.sheets = append(b.sheets, part)
	case string(root[1]) == "sst":
		b.strings = append(b.strings, part)
	default:
		b.styles = append(b.styles, part)
	}
	return true
}

func (j *job) workbook(b *workbook) {
	s := sheetReader{job: j}
	for _, part := range b.strings {
		s.readStrings(part)
	}
	for _, part := range b.styles {
		s.readStyles(part)
	}
	s.used = make([]bool, len(s.shared))
	for _, part := range b.sheets {
		s.page, s.width = page{}, 0
		j.tokens(part, s.tag, s.text)
		j.text(s.page.text)
	}
	var unused []byte
	for i, text := range s.shared {
		if !s.used[i] {
			unused = append(append(unused, text...), '\n')
		}
	}
	j.text(unused)
}

// A sheetReader writes a workbook's sheets as CSV (ECMA-376, part 1, section 18.3).
type sheetReader struct {
	job    *job
	shared [][]byte
	used   []bool // of shared
	isDate []bool // by style

	page             page
	width            int // of the widest row so far
	inValue, indexed bool
	dated            bool
	value            []byte
}

func (s *sheetReader) readStrings(part []byte) {
	var text []byte
	s.job.tokens(part, func(t *tag) {
		switch {
		case t.name == "si" && t.end && s.job.spend(16):
			s.shared, text = append(s.shared, text), nil
		case t.name == "rph": // a guide to pronunciation
			text = append(text, ' ')
		}
	}, func(more []byte) { text = append(text, more...) })
	s.job.rest(text)
}

var dateCode = regexp.MustCompile(`(?i)yy|d.{0,3}m|m.{0,3}dd`)

func (s *sheetReader) readStyles(part []byte) {
	dates, inCells := map[string]bool{"14": true, "15": true, "16": true, "17": true, "22": true}, false
	s.job.tokens(part, func(t *tag) {
		switch {
		case t.name == "cellxfs":
			inCells = !t.end
		case t.name == "numfmt":
			dates[string(t.get("numfmtid"))] = dateCode.Match(t.get("formatcode"))
		case t.name == "xf" && inCells && !t.end:
			s.isDate = append(s.isDate, dates[string(t.get("numfmtid"))])
		}
	}, s.job.rest)
}

func (s *sheetReader) text(text []byte) {
	if s.inValue {
		s.value = append(s.value, text...)
	} else {
		s.job.rest(text) // a formula, a header or a footer
	}
}

func (s *sheetReader) tag(t *tag) {
	switch {
	case t.name == "v" || t.name == "t":
		s.inValue = !t.end
	case t.name == "row" && t.end:
		s.width = max(s.width, s.page.row)
		s.skipTo(s.width)
		s.page.endRow()
	case t.name == "c" && !t.end:
		column := 0
		for _, c := range bytes.TrimRight(t.get("r"), "0123456789") {
			column = min(column*26+int(c&31), 1<<14)
		}
		s.skipTo(column - 1)
		style, err := strconv.Atoi(string(t.get("s")))
		kind := string(t.get("t"))
		s.indexed, s.dated = kind == "s", (kind == "" || kind == "n") && err == nil && style >= 0 && style < len(s.isDate) && s.isDate[style]
	case t.name == "c":
		s.page.openCell()
		s.page.text = append(s.page.text, s.cell()...)
		s.page.closeCell()
		s.value = s.value[:0]
	}
}

// skipTo writes empty cells until the row has that many.
func (s *sheetReader) skipTo(cells int) {
	for s.page.row < cells && s.job.spend(1) {
		s.page.openCell()
		s.page.closeCell()
	}
}

func (s *sheetReader) cell() []byte {
	if !s.indexed && !s.dated {
		return s.value
	}
	n, err := strconv.ParseFloat(string(s.value), 64)
	const lastDay = 2958465 // 9999-12-31
	switch {
	case err != nil:
	case s.indexed && n >= 0 && n < float64(len(s.shared)) && s.job.spend(len(s.shared[int(n)])):
		s.used[int(n)] = true
		return s.shared[int(n)]
	case s.dated && n >= 1 && n <= lastDay:
		s.job.rest(s.value)
		return time.Date(1899, 12, 30+int(n), 0, 0, 0, 0, time.UTC).AppendFormat(nil, time.DateOnly)
	}
	return s.value
}
