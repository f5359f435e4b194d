package sql

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Hidden is what every cell of a masked column holds, NULL or not.
const Hidden = "***"

// sampleRows is how many rows are read to judge whether a column is personal.
const sampleRows = 100

// masks decides which columns are hidden. A column once masked stays masked,
// whatever the source holds later.
type masks struct {
	mask, unmask []string

	mu     sync.Mutex
	used   map[string]bool // the entries of mask and unmask that named a column
	judged map[[2]string]bool
	hidden map[[2]string]string // table and column, to the reason
}

func newMasks(o Options) *masks {
	return &masks{mask: o.Mask, unmask: o.Unmask, used: map[string]bool{}, judged: map[[2]string]bool{}, hidden: map[[2]string]string{}}
}

// hides decides on a column, given some of its values.
func (m *masks) hides(table, column string, sample []string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	key := [2]string{table, column}
	asked, spared := m.names(m.mask, table, column), m.names(m.unmask, table, column)
	if asked {
		m.hidden[key] = "as asked"
	} else if !spared && m.hidden[key] == "" && (len(sample) > 0 || !m.judged[key]) {
		if kind, ok := personalType(table, column, sample); ok {
			m.hidden[key] = "looks like " + string(kind)
		}
	}
	m.judged[key] = true
	return m.hidden[key] != ""
}

// knows reports whether every column has been decided on before.
func (m *masks) knows(table string, columns []Column) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !slices.ContainsFunc(columns, func(c Column) bool { return !m.judged[[2]string{table, c.Name}] })
}

// namedIn lists the masked columns whose names stand in a statement.
func (m *masks) namedIn(sql string) (columns []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	words := func(text string) string {
		return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ") + " "
	}
	sql = words(sql)
	for key := range m.hidden {
		if strings.Contains(sql, words(key[1])) && strings.Contains(sql, words(key[0][strings.LastIndex(key[0], ".")+1:])) {
			columns = append(columns, key[1])
		}
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// hide masks a column for a reason that the schema gives.
func (m *masks) hide(table, column, reason string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hidden[[2]string{table, column}] = reason
}

func (m *masks) names(entries []string, table, column string) (found bool) {
	full := "." + strings.ToLower(table+"."+column)
	for _, entry := range entries {
		if entry == "*" || strings.HasSuffix(full, "."+strings.ToLower(strings.TrimSpace(entry))) {
			m.used[entry], found = true, true
		}
	}
	return found
}

// check refuses a misspelt name, which would leave its column in view.
func (m *masks) check() error {
	for _, entry := range slices.Concat(m.mask, m.unmask) {
		if !m.used[entry] && entry != "*" {
			return badInput("no table has a column %q to mask or unmask", entry)
		}
	}
	return nil
}

func (m *masks) note() string {
	if len(m.hidden) == 0 {
		return "no column is masked"
	}
	var columns []string
	for key, reason := range m.hidden {
		columns = append(columns, key[0]+"."+key[1]+" ("+reason+")")
	}
	slices.Sort(columns)
	return "masked: " + strings.Join(columns, ", ")
}

// samples turns rows into the texts that each of width columns holds.
func samples(rows [][]string, width int) [][]string {
	columns := make([][]string, width)
	for _, row := range rows {
		for i, cell := range row {
			if cell != "" {
				columns[i] = append(columns[i], cell)
			}
		}
	}
	return columns
}

// sampleQuery selects the start of some values of each column.
func sampleQuery(t Table) string {
	cells := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		cells[i] = "coalesce(substr(CAST(" + Quote(c.Name) + " AS text), 1, 200), '')"
	}
	return fmt.Sprintf("SELECT %s FROM %s LIMIT %d", strings.Join(cells, ", "), t.sql, sampleRows)
}

// selectList spells a table's columns, with a constant for each masked one.
func selectList(columns []Column) string {
	cells := make([]string, len(columns))
	for i, c := range columns {
		cells[i] = Quote(c.Name)
		if c.Masked {
			cells[i] = "CAST('" + Hidden + "' AS text) AS " + cells[i]
		}
	}
	return strings.Join(cells, ", ")
}

func anyMasked(columns []Column) bool {
	return slices.ContainsFunc(columns, func(c Column) bool { return c.Masked })
}
