package ask

import (
	"context"

	"crosswire/internal/data/sql"
	"crosswire/internal/detect/personal"
)

// mask hides the personal data that masking whole columns leaves: that inside the text
// of other columns.
func (a *Analyst) mask(_ context.Context, f finding) (finding, error) {
	f.SQL, f.Problem = maskText(f.SQL), maskText(f.Problem)
	if f.Table != nil {
		a.maskTable(f.Table)
	}
	return f, nil
}

// maskTable leaves numbers alone, since a sum may look like a card's number.
func (a *Analyst) maskTable(table *sql.Result) {
	for i, column := range table.Columns {
		if a.options.DB.Unmasked(column) {
			continue
		}
		table.Columns[i] = maskText(column)
		for _, row := range table.Rows {
			if text, ok := row[i].(string); ok {
				row[i] = maskText(text)
			}
		}
	}
}

func maskText(text string) string {
	return string(personal.Masker{}.Mask([]byte(text), personal.Find([]byte(text))))
}
