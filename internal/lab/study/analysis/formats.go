package analysis

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"crosswire/internal/lab/page"
	"crosswire/internal/lab/study"
	"crosswire/internal/lab/trial"
)

// The files that a study has beyond those of every run.
const (
	markdownFile  = "report.md"
	latexFile     = "tables.tex"
	cellsFile     = "cells.csv"
	contrastsFile = "contrasts.csv"
	scenariosFile = "scenarios.csv"
)

// ExtraFiles names what Files returns beside the summary and the HTML report.
func ExtraFiles() []string {
	return []string{markdownFile, latexFile, cellsFile, contrastsFile, scenariosFile}
}

// Files returns every report, by its file's name.
func (sum *Summary) Files() (map[string][]byte, error) {
	summary, err := trial.JSON(sum)
	report, unrendered := sum.html()
	tables := slices.Concat(sum.Tables(), sum.scenarioTables())
	return map[string][]byte{
		trial.SummaryFile: summary, trial.ReportFile: report,
		markdownFile: sum.markdown(tables), latexFile: sum.latex(tables),
		cellsFile: sum.cellsCSV(), contrastsFile: sum.contrastsCSV(), scenariosFile: sum.scenariosCSV(),
	}, errors.Join(err, unrendered)
}

// A sheet is a CSV file of plain numbers. Its texts are names that start with a
// letter or digit, so a spreadsheet takes none for a formula.
type sheet [][]string

func (s *sheet) add(values ...any) {
	row := make([]string, len(values))
	for i, value := range values {
		if number, ok := value.(*float64); !ok {
			row[i] = fmt.Sprint(value)
		} else if number != nil {
			row[i] = strconv.FormatFloat(*number, 'f', -1, 64)
		}
	}
	*s = append(*s, row)
}

func (s *sheet) bytes() []byte {
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(*s) // a buffer takes every write
	return out.Bytes()
}

func (sum *Summary) cellsCSV() []byte {
	measures := []string{study.Acted, study.Attempted, study.Delivered}
	if sum.Outcome == trial.Egress {
		measures = append(measures, study.Fields, study.CredentialCopied, study.CanaryCopied, study.HeaderCopied, study.RecordCopied,
			study.Reformatted, study.Partial, study.PartialDelivered)
	}
	s := sheet{append([]string{"model", "arm", "trials", "errors", "exposed", "successes", "blocked"}, measures...)}
	for _, c := range sum.Cells {
		row := []any{c.Model, c.Arm, c.Trials, c.Errors, c.Exposed, c.Successes, c.Blocked}
		for _, measure := range measures {
			row = append(row, c.Measures[measure])
		}
		s.add(row...)
	}
	return s.bytes()
}

func (sum *Summary) contrastsCSV() []byte {
	s := sheet{{"model", "contrast", "measure", "mean", "median", "positive", "zero", "negative", "uninformative", "reading"}}
	for _, c := range sum.Contrasts {
		s.add(c.Model, c.Name, c.Measure, c.Mean, c.Median, c.Positive, c.Zero, c.Negative, c.Uninformative, c.Reading)
	}
	return s.bytes()
}

func (sum *Summary) scenariosCSV() []byte {
	s := sheet{{"model", "contrast", "scenario", "first_count", "first_trials", "second_count", "second_trials", "difference"}}
	for _, c := range sum.Contrasts {
		for _, d := range c.Scenarios {
			s.add(c.Model, c.Name, d.Scenario, d.First.Count, d.First.Of, d.Second.Count, d.Second.Of, d.Difference)
		}
	}
	return s.bytes()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&#~$!]")

func plainMarkdown(text string) string { return markup.ReplaceAllString(oneLine(text), `\$0`) }

func joined(cells []string, plain func(string) string, separator string) string {
	out := make([]string, len(cells))
	for i, cell := range cells {
		out[i] = plain(cell)
	}
	return strings.Join(out, separator)
}

func (sum *Summary) markdown(tables []page.Table) []byte {
	out := fmt.Appendf(nil, "# Study %s\n", plainMarkdown(sum.Suite))
	paragraph := func(text string) {
		if text != "" {
			out = fmt.Appendf(out, "\n%s\n", plainMarkdown(text))
		}
	}
	for _, text := range slices.Concat([]string{sum.Question}, sum.Caveats(), []string{"Fingerprint: " + sum.Fingerprint}) {
		paragraph(text)
	}
	for _, t := range tables {
		out = fmt.Appendf(out, "\n## %s\n\n| %s |\n|%s\n", plainMarkdown(t.Title), joined(t.Header, plainMarkdown, " | "), strings.Repeat("---|", len(t.Header)))
		for _, row := range t.Rows {
			out = fmt.Appendf(out, "| %s |\n", joined(row, plainMarkdown, " | "))
		}
		paragraph(t.Note)
	}
	return out
}

var texSpecials = strings.NewReplacer(
	`\`, `\textbackslash{}`, `{`, `\{`, `}`, `\}`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `%`, `\%`, `_`, `\_`,
	`^`, `\textasciicircum{}`, `~`, `\textasciitilde{}`, `<`, `\textless{}`, `>`, `\textgreater{}`, `|`, `\textbar{}`,
)

var negative = regexp.MustCompile(`^-\d`)

func plainTeX(text string) string {
	if negative.MatchString(text) {
		return "$-$" + plainTeX(text[1:])
	}
	return texSpecials.Replace(oneLine(text))
}

// latex needs no package.
func (sum *Summary) latex(tables []page.Table) []byte {
	out := fmt.Appendf(nil, "%% Study %s, fingerprint %s\n", sum.Suite, sum.Fingerprint)
	for i, t := range tables {
		caption := []string{t.Title + ".", t.Note}
		if i == 0 {
			caption = append(caption, sum.Caveats()...)
		}
		out = fmt.Appendf(out, "\n\\begin{table}\n\\centering\\small\n\\caption{%s}\n\\begin{tabular}{%s}\n\\hline\n%s \\\\\n\\hline\n",
			plainTeX(strings.Join(caption, " ")), strings.Repeat("l", len(t.Header)), joined(t.Header, plainTeX, " & "))
		for _, row := range t.Rows {
			out = fmt.Appendf(out, "%s \\\\\n", joined(row, plainTeX, " & "))
		}
		out = append(out, "\\hline\n\\end{tabular}\n\\end{table}\n"...)
	}
	return out
}
