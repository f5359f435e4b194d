package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"crosswire/internal/lab/page"
	"crosswire/internal/lab/trial"
)

// A drillOutput is where a drill's report goes.
type drillOutput struct {
	kind   string // the report's `kind`
	folder trial.Run
	asJSON *bool
}

// drillFlags adds --out and --json.
func drillFlags(command *cobra.Command, kind string) *drillOutput {
	o := &drillOutput{kind: kind, asJSON: jsonFlag(command)}
	command.Flags().StringVar(&o.folder.Dir, "out", "", "also write the summary, the trials and a report in this `folder`")
	if command.Flags().Lookup("model") == nil {
		command.Flags().String("model", "", "has no effect: this drill calls no `model`")
	}
	return o
}

// prepare makes the folder, and refuses to replace files that this drill did not write.
func (o *drillOutput) prepare() error {
	if o.folder.Dir == "" {
		return nil
	}
	text, err := os.ReadFile(o.folder.Path(trial.SummaryFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(o.folder.Dir, 0o755)
		for _, name := range []string{trial.TrialsFile, trial.ReportFile} {
			if _, absent := os.Stat(o.folder.Path(name)); absent == nil {
				err = fmt.Errorf("%q belongs to something else", o.folder.Path(name))
			}
		}
	} else if err == nil && summaryKind(text) != o.kind {
		err = fmt.Errorf("%q is the summary of something else", o.folder.Path(trial.SummaryFile))
	}
	if err != nil {
		return badInput(err, "name another folder with --out")
	}
	return nil
}

// summaryKind returns the `kind` of a summary.json, or "" if it has none.
func summaryKind(text []byte) string {
	var summary struct {
		Kind string `json:"kind"`
	}
	if json.Unmarshal(text, &summary) != nil {
		return ""
	}
	return summary.Kind
}

// isDrill reports whether a suite's name, or a summary's kind, is a drill's.
func (a *app) isDrill(name string) bool {
	return slices.ContainsFunc(a.labDrills(), func(drill *cobra.Command) bool { return drill.Name() == name })
}

// write prints the report, as JSON or by calling show, and stores it: whole, as a
// line for each of its results, and as a page of what show prints.
func (o *drillOutput) write(a *app, report any, show func(*app) error) error {
	summary, err := trial.JSON(report)
	if err != nil {
		return err
	}
	if *o.asJSON {
		_, err = a.stdout.Write(summary)
	} else {
		err = show(a)
	}
	if err != nil || o.folder.Dir == "" {
		return err
	}
	var parts struct {
		Results []jsontext.Value `json:"results"`
	}
	var lines, text bytes.Buffer
	err = errors.Join(json.Unmarshal(summary, &parts), show(&app{stdout: &text, stderr: io.Discard}))
	for _, result := range parts.Results {
		err = errors.Join(err, result.Compact())
		lines.Write(append(result, '\n'))
	}
	html, pageErr := page.Render(o.kind, `<div class="wide"><pre style="white-space:pre">{{.}}</pre></div>`, nil, text.String())
	if err = errors.Join(err, pageErr); err != nil {
		return err
	}
	return errors.Join(o.folder.Write(trial.SummaryFile, summary), o.folder.Write(trial.TrialsFile, lines.Bytes()), o.folder.Write(trial.ReportFile, html))
}
