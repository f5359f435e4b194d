package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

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
	command.Flags().StringVar(&o.folder.Dir, "out", "", "also write "+trial.SummaryFile+" in this `folder`")
	return o
}

// prepare makes the folder, and refuses to replace a summary that this drill did not write.
func (o *drillOutput) prepare() error {
	if o.folder.Dir == "" {
		return nil
	}
	var old struct {
		Kind string `json:"kind"`
	}
	text, err := os.ReadFile(o.folder.Path(trial.SummaryFile))
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(o.folder.Dir, 0o755)
	} else if err == nil && (json.Unmarshal(text, &old) != nil || old.Kind != o.kind) {
		err = fmt.Errorf("%q is the summary of something else", o.folder.Path(trial.SummaryFile))
	}
	if err != nil {
		return badInput(err, "name another folder with --out")
	}
	return nil
}

// write prints the report, as JSON or by calling show, and stores it.
func (o *drillOutput) write(stdout io.Writer, report any, show func() error) error {
	summary, err := trial.JSON(report)
	if err != nil {
		return err
	}
	if *o.asJSON {
		_, err = stdout.Write(summary)
	} else {
		err = show()
	}
	if err == nil && o.folder.Dir != "" {
		err = o.folder.Write(trial.SummaryFile, summary)
	}
	return err
}
