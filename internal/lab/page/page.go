// Package page is the shell of the lab's HTML reports: one file with its style
// inside, and no script or outside asset. It distrusts all that models and peers
// wrote, which html/template escapes and the page's policy would not run.
package page

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
)

var (
	//go:embed shell.html
	shell string
	//go:embed style.css
	style string
)

// Render returns a whole page. Its content is the template body, run on data.
func Render(title, body string, funcs template.FuncMap, data any) ([]byte, error) {
	t, err := template.New("shell").Funcs(funcs).Parse(shell)
	if err == nil {
		_, err = t.New("body").Parse(body)
	}
	var out bytes.Buffer
	if err == nil {
		err = t.Execute(&out, map[string]any{"Title": title, "Style": template.CSS(style), "Data": data})
	}
	if err != nil {
		return nil, fmt.Errorf("render %q: %w", title, err)
	}
	return out.Bytes(), nil
}

// A Table is a result for people to read, in any format.
type Table struct {
	Title, Note string
	Header      []string
	Rows        [][]string
}
