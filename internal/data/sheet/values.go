package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/width"
)

// A reading is one way to understand a column's cells.
type reading struct {
	name  string // its value in Options
	date  bool
	parse func(cell string) any // nil if the cell does not fit
}

func (o Options) readings() ([]*reading, error) {
	if !slices.Contains([]string{"", "point", "comma"}, o.Decimal) || !slices.Contains([]string{"", "dmy", "mdy"}, o.Dates) {
		return nil, errors.New("--decimal takes point or comma, and --dates takes dmy or mdy")
	}
	return slices.DeleteFunc([]*reading{
		{"point", false, func(cell string) any { return parseNumber(cell, '.') }},
		{"comma", false, func(cell string) any { return parseNumber(cell, ',') }},
		{"dmy", true, func(cell string) any { return parseDate(cell, "2/1/2006") }},
		{"mdy", true, func(cell string) any { return parseDate(cell, "1/2/2006") }},
	}, func(r *reading) bool {
		chosen := o.Decimal
		if r.date {
			chosen = o.Dates
		}
		return chosen != "" && chosen != r.name
	}), nil
}

// missing reports whether a cell among numbers or dates stands for no value.
func missing(cell string) bool {
	if strings.HasPrefix(cell, "#") {
		return slices.Contains([]string{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}, cell)
	}
	return len(cell) <= 4 && slices.Contains([]string{"", "-", "–", "—", "na", "n/a", "nan", "null", "none", `\n`}, strings.ToLower(cell))
}

// A survey learns which readings fit all of a column.
type survey struct {
	fits          []*reading
	values        int             // cells that are not missing
	fractions     map[string]bool // by reading: some number is not whole
	differ, broke int             // the first line on which two readings differed; on which the last one failed
	sum, last     float64         // of the numbers
	numbers       int             // of the first values, those that are numbers
}

func (s *survey) see(line int, cell string) {
	if missing(cell) {
		return
	}
	if s.values++; s.values <= sampleRows && isNumber(cell) {
		s.numbers++
	}
	if len(s.fits) == 0 {
		return
	}
	var first any
	s.fits = slices.DeleteFunc(s.fits, func(r *reading) bool {
		value := r.parse(cell)
		if first == nil {
			first = value
		} else if value != nil && value != first && s.differ == 0 {
			s.differ = line
		}
		if _, ok := value.(float64); ok {
			s.fractions[r.name] = true
		}
		return value == nil
	})
	switch n := first.(type) {
	case int64:
		s.sum, s.last = s.sum+float64(n), float64(n)
	case float64:
		s.sum, s.last = s.sum+n, n
	}
	if len(s.fits) == 0 {
		s.broke = line
	}
}

// settle gives each column its reading. A column that fits two takes the one
// that the file's other columns prove.
func (s *Sheet) settle(surveys []survey) error {
	proven := map[string]bool{}
	for _, column := range surveys {
		if len(column.fits) == 1 && column.values > 0 {
			proven[column.fits[0].name] = true
		}
	}
	if s.separator == ',' && !proven["comma"] {
		proven["point"] = true
	}
	for i, column := range surveys {
		c := &s.Columns[i]
		if len(column.fits) == 0 || column.values == 0 {
			if column.numbers*2 > min(column.values, sampleRows) {
				s.Notes = append(s.Notes, fmt.Sprintf("column %q is read as text, because line %d does not hold a number like the others", c.Name, column.broke))
			}
			continue
		}
		c.reading = column.fits[0]
		if len(column.fits) > 1 && column.differ > 0 {
			one, other := column.fits[0], column.fits[1]
			switch {
			case proven[one.name] == proven[other.name] && one.date:
				return fmt.Errorf("line %d, column %q: the date could have the day or the month first; say which with --dates dmy or --dates mdy", column.differ, c.Name)
			case proven[one.name] == proven[other.name]:
				return fmt.Errorf("line %d, column %q: the mark in the number could be decimal or group thousands; say which is decimal with --decimal point or --decimal comma", column.differ, c.Name)
			case proven[other.name]:
				c.reading = other
			}
		}
		if column.fractions[c.reading.name] {
			c.Type = "REAL"
		} else if !c.reading.date {
			c.Type = "INTEGER"
		}
	}
	return nil
}

// A number has no leading zero or plus sign, as codes and phone numbers do.
var (
	pointNumber = regexp.MustCompile(`^(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})?(?:\.\d+)?(?:[eE][+-]?\d+)?$`)
	commaNumber = regexp.MustCompile(`^(?:0|[1-9]\d*|[1-9]\d{0,2}(?:[. ']\d{3})+)?(?:,\d+)?(?:[eE][+-]?\d+)?$`)
	plainMarks  = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "’", "'", "−", "-")
)

// parseNumber returns an int64, a float64 or nil.
func parseNumber(cell string, decimal rune) any {
	if cell != "" && '1' <= cell[0] && cell[0] <= '9' || cell == "0" {
		if n, err := strconv.ParseInt(cell, 10, 64); err == nil {
			return n
		}
	}
	const currency = "$€£¥₹ "
	cell, sign := strings.Trim(plainMarks.Replace(width.Fold.String(cell)), currency), ""
	if rest, ok := strings.CutPrefix(cell, "-"); ok {
		cell, sign = rest, "-"
	} else if len(cell) > 2 && cell[0] == '(' && cell[len(cell)-1] == ')' {
		cell, sign = cell[1:len(cell)-1], "-"
	}
	cell = strings.Trim(cell, currency)
	if decimal == '.' && !pointNumber.MatchString(cell) || decimal == ',' && !commaNumber.MatchString(cell) {
		return nil
	}
	digits := sign + strings.Map(func(r rune) rune {
		if r == decimal {
			return '.'
		} else if strings.ContainsRune("., '", r) {
			return -1
		}
		return r
	}, cell)
	if !strings.ContainsAny(digits, ".eE") {
		if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
			return n
		}
	} else if f, err := strconv.ParseFloat(digits, 64); err == nil {
		return f
	}
	return nil
}

var dateMarks = strings.NewReplacer(".", "/", "-", "/", ", ", "/", " ", "/")

// parseDate returns the date as SQLite's functions want it, or nil.
func parseDate(cell, numeric string) any {
	cell = dateMarks.Replace(cell)
	for _, layout := range []string{"2006/1/2", numeric, "2/Jan/2006", "2/January/2006", "Jan/2/2006", "January/2/2006"} {
		if t, err := time.Parse(layout, cell); err == nil {
			return t.Format(time.DateOnly)
		}
	}
	return nil
}
