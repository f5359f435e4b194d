package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/detect/screen"
	"crosswire/internal/engine/explain"
)

func (a *app) screenCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "screen [TEXT]",
		Short: "Say whether a question looks like an attack",
		Long: "Screen TEXT, or standard input, for injections and hostile requests. The exit status is 1 if it is refused.\n" +
			"Screening is a heuristic: it does not replace a read-only database.",
		Example: "  crosswire screen \"Who earns most?'; DROP TABLE staff\"\n  crosswire screen --jsonl < questions.jsonl",
	}
	asJSON, asLines := jsonFlag(command), linesFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		c, err := a.readConfig(a.configPath(), config.Load)
		if err != nil {
			return err
		}
		if *asLines {
			return a.eachLine(args, func(text []byte) (any, error) { return screenText(command.Context(), c, text) })
		}
		text := []byte(strings.Join(args, " "))
		if len(args) == 0 {
			if text, err = io.ReadAll(io.LimitReader(asUTF8(a.stdin), int64(c.Limits.ScreenBytes)+1)); err != nil {
				return err
			}
		}
		verdict, err := screenText(command.Context(), c, text)
		if err == nil && *asJSON {
			err = writeJSON(a.stdout, verdict)
		} else if err == nil {
			err = a.printVerdict(text, verdict)
		}
		switch {
		case err != nil || !verdict.Blocked():
			return err
		case verdict.Findings[0].Family == screen.TooLong:
			return refused(fmt.Errorf("the text is longer than %d bytes", c.Limits.ScreenBytes), "limits.screen_size in the config sets that limit")
		}
		return refused(errors.New("the text looks like an attack"), "")
	}
	return command
}

// screenText sends a remote service only what the built-in rules let pass.
func screenText(ctx context.Context, c *config.Config, text []byte) (screen.Verdict, error) {
	verdict := screen.Offline{MaxBytes: c.Limits.ScreenBytes}.Check(text)
	if remote := c.Detectors.Screener(); remote != nil && !verdict.Blocked() {
		return remote.Screen(ctx, text)
	}
	return verdict, nil
}

func (a *app) printVerdict(text []byte, verdict screen.Verdict) error {
	a.paintedLine(actionColour(verdict.Action), string(verdict.Action))
	if !verdict.Blocked() {
		return nil
	}
	rows := [][]string{{"FAMILY", "BYTES", "TEXT"}}
	for _, f := range verdict.Findings {
		rows = append(rows, []string{string(f.Family) + explain.Prefixed(", in ", f.Encoding), fmt.Sprintf("%d-%d", f.Start, f.End), fmt.Sprintf("%.60s", text[f.Start:f.End])})
	}
	return a.table(rows)
}
