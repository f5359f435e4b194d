// Package sheet reads a table from a CSV file as people and spreadsheets save
// it, and gives its columns types.
//
// It distrusts the file. Where two readings would give different values it
// stops and says so; its messages name lines and columns, and never a value. It
// cannot tell a subtotal from a row of data.
package sheet

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

const (
	maxColumns = 2000
	sampleRows = 100
	previewLen = 256 << 10
)

// Options settles what a file leaves ambiguous.
type Options struct {
	Decimal string // "point" or "comma"
	Dates   string // "dmy" or "mdy"
}

// A Column has the type INTEGER, REAL or TEXT.
type Column struct {
	Name, Type string

	reading *reading // nil for plain text
}

// A Sheet is a file that has been read through once and found whole.
type Sheet struct {
	Columns []Column
	Count   int        // of rows
	Sample  [][]string // the first rows, as written
	Notes   []string   // what was skipped, or read in a way that may surprise

	source              io.ReadSeeker
	separator           rune
	headerLine          int
	header, last        []string
	firstLine, lastLine int          // of the data
	skipped             map[int]bool // the lines of units and totals
	bareReturns         bool         // its lines end in CR alone
	bareQuotes          bool         // some cell has a quote that is just a character, as in 27" screen
}

// Read finds the separator, the header and each column's type.
func Read(ctx context.Context, source io.ReadSeeker, o Options) (*Sheet, error) {
	allowed, err := o.readings()
	if err != nil {
		return nil, err
	}
	s := &Sheet{source: source}
	if err := s.findHeader(); err != nil {
		return nil, err
	}
	surveys, err := s.survey(ctx, allowed)
	if errors.Is(err, csv.ErrBareQuote) {
		s.bareQuotes = true
		surveys, err = s.survey(ctx, allowed)
	}
	if err == nil && s.skipMargins(surveys) {
		surveys, err = s.survey(ctx, allowed)
	}
	if err != nil {
		return nil, err
	}
	return s, s.settle(surveys)
}

func (s *Sheet) survey(ctx context.Context, allowed []*reading) ([]survey, error) {
	s.Count, s.Sample = 0, nil
	surveys := make([]survey, len(s.header))
	for i := range surveys {
		surveys[i] = survey{fits: slices.Clone(allowed), fractions: map[string]bool{}}
	}
	return surveys, s.rows(ctx, func(line int, row []string) error {
		if s.Count == 0 {
			s.firstLine = line
		}
		s.lastLine, s.last = line, append(s.last[:0], row...)
		if s.Count++; s.Count <= sampleRows {
			s.Sample = append(s.Sample, slices.Clone(row))
		}
		for i, cell := range row {
			surveys[i].see(line, cell)
		}
		return nil
	})
}

// Each reads the file again. A cell is nil, an int64, a float64 or a string, and
// the row is reused.
func (s *Sheet) Each(ctx context.Context, use func(row []any) error) error {
	values := make([]any, len(s.Columns))
	return s.rows(ctx, func(line int, row []string) error {
		for i, cell := range row {
			switch r := s.Columns[i].reading; {
			case cell == "" || r != nil && missing(cell):
				values[i] = nil
			case r == nil:
				values[i] = cell
			default:
				if values[i] = r.parse(cell); values[i] == nil {
					return fmt.Errorf("line %d changed while it was read", line)
				}
			}
		}
		return use(values)
	})
}

func (s *Sheet) text() (io.Reader, error) {
	_, err := s.source.Seek(0, io.SeekStart)
	decode := unicode.BOMOverride(transform.Nop)
	if s.bareReturns {
		decode = transform.Chain(decode, runes.If(runes.Predicate(func(r rune) bool { return r == '\r' }), runes.Map(func(rune) rune { return '\n' }), nil))
	}
	return transform.NewReader(s.source, decode), err
}

func newReader(text io.Reader, separator rune) *csv.Reader {
	r := csv.NewReader(bufio.NewReaderSize(text, 64<<10))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	return r
}

// trim removes the space around each cell, and returns the number of cells up
// to the last that holds something.
func trim(row []string) (used int) {
	for i, cell := range row {
		if row[i] = norm.NFC.String(strings.ReplaceAll(strings.TrimSpace(cell), "\u00a0", " ")); row[i] != "" {
			used = i + 1
		}
	}
	return used
}

// rows calls use for each row of data, with as many cells as the header has.
func (s *Sheet) rows(ctx context.Context, use func(line int, row []string) error) error {
	text, err := s.text()
	if err != nil {
		return err
	}
	r := newReader(text, s.separator)
	r.ReuseRecord, r.LazyQuotes = true, true
	for ctx.Err() == nil {
		row, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("line %d: %w", broken.StartLine, broken.Err)
		} else if err != nil {
			return err
		}
		line, _ := r.FieldPos(0)
		r.LazyQuotes = s.bareQuotes || line < s.headerLine // a title may hold any quotes
		if s.bareQuotes && line > s.headerLine && slices.ContainsFunc(row, func(cell string) bool { return strings.Contains(cell, "\n") }) {
			return fmt.Errorf("line %d: a quote is left open, in a file that also has quotes inside cells", line)
		}
		if slices.ContainsFunc(row, func(cell string) bool { return !utf8.ValidString(cell) }) {
			return fmt.Errorf("line %d is not UTF-8; save the file as \"CSV UTF-8\"", line)
		}
		used, width := trim(row), len(s.header)
		if line <= s.headerLine || s.skipped[line] || used == 0 || width > 1 && slices.Equal(row[:used], s.header) {
			continue
		}
		if used > width || len(row) < width {
			return fmt.Errorf("line %d has %d fields, but the header on line %d has %d", line, len(row), s.headerLine, width)
		}
		if err := use(line, row[:width]); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// A layout is the start of the file, as one separator splits it.
type layout struct {
	separator    rune
	rows         [][]string
	lines        []int
	width, agree int // the commonest number of fields, and how many rows have it
}

func split(preview []byte, separator rune) layout {
	l := layout{separator: separator}
	r := newReader(bytes.NewReader(preview), separator)
	r.LazyQuotes = true
	counts := map[int]int{}
	for len(l.rows) < sampleRows {
		row, err := r.Read()
		if err != nil {
			break
		}
		if trim(row) == 0 {
			continue
		}
		line, _ := r.FieldPos(0)
		l.rows, l.lines = append(l.rows, row), append(l.lines, line)
		if counts[len(row)]++; len(row) > 1 && counts[len(row)] >= l.agree {
			l.width, l.agree = len(row), counts[len(row)]
		}
	}
	return l
}

func (s *Sheet) findHeader() error {
	text, err := s.text()
	if err != nil {
		return err
	}
	preview, err := io.ReadAll(io.LimitReader(text, previewLen))
	switch {
	case err != nil:
		return err
	case bytes.ContainsRune(preview, 0):
		return errors.New("it is neither a SQLite database nor text in UTF-8; save a spreadsheet as \"CSV UTF-8\"")
	case !bytes.ContainsRune(preview, '\n') && bytes.ContainsRune(bytes.TrimSpace(preview), '\r'):
		s.bareReturns = true
		return s.findHeader()
	}
	// The comma comes last, and so loses a tie: it also stands in numbers and prose.
	var best layout
	for _, separator := range "\t;|," {
		if l := split(preview, separator); best.rows == nil || l.agree > best.agree || l.agree == best.agree && l.width > best.width && best.agree <= 1 {
			best = l
		}
	}
	if best.rows == nil {
		return errors.New("the file is empty")
	}
	at := max(0, slices.IndexFunc(best.rows, func(row []string) bool { return !isTitle(row, best.width) }))
	s.separator, s.headerLine, s.header = best.separator, best.lines[at], best.rows[at][:trim(best.rows[at])]
	if len(s.header) > maxColumns {
		return fmt.Errorf("line %d has more than the limit of %d columns", s.headerLine, maxColumns)
	}
	if !slices.ContainsFunc(s.header, func(cell string) bool { return !isNumber(cell) }) {
		return fmt.Errorf("line %d holds only numbers, where a header should name the columns", s.headerLine)
	}
	if at > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("the header is on line %d; what is above it is skipped", s.headerLine))
	}
	s.nameColumns()
	return nil
}

// isTitle reports whether a row reaches at most half way across the table.
func isTitle(row []string, width int) bool {
	return trim(row)*2 <= width || strings.HasPrefix(row[0], "#") && len(row) != width
}

func (s *Sheet) nameColumns() {
	taken := map[string]bool{}
	for i, name := range s.header {
		if name = strings.Join(strings.Fields(name), " "); name == "" {
			name = fmt.Sprintf("column_%d", i+1)
		}
		for base, n := name, 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s_%d", base, n)
		}
		taken[strings.ToLower(name)] = true
		s.Columns = append(s.Columns, Column{Name: name, Type: "TEXT"})
	}
}
