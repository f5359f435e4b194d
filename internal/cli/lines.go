package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLine = 64 << 20

func linesFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("jsonl", false, `read {"text": …} lines, and print a line of JSON for each`)
}

// asUTF8 obeys and drops a byte order mark.
func asUTF8(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// withInput reads the file that args names, or else standard input.
func (a *app) withInput(args []string, read func(io.Reader) error) error {
	return a.withBytes(args, func(r io.Reader) error { return read(asUTF8(r)) })
}

// withBytes is withInput without the conversion to UTF-8.
func (a *app) withBytes(args []string, read func(io.Reader) error) error {
	if len(args) == 0 || args[0] == "-" {
		return read(a.stdin)
	}
	const hint = "name one file, or send the text to standard input"
	if len(args) > 1 {
		return badInput(errors.New("there is more than one argument"), hint)
	}
	file, err := os.Open(args[0])
	if err != nil {
		return badInput(err, hint)
	}
	return errors.Join(read(file), file.Close())
}

// eachLine answers each {"text": …} line before it reads the next, so that
// another program can converse with it.
func (a *app) eachLine(args []string, answer func(text []byte) (any, error)) error {
	return a.withInput(args, func(r io.Reader) error {
		lines := bufio.NewScanner(r)
		lines.Buffer(make([]byte, 64<<10), maxLine)
		lines.Split(scanLinesOnce())
		n := 1
		for ; lines.Scan(); n++ {
			if len(bytes.TrimSpace(lines.Bytes())) == 0 {
				continue
			}
			var line struct {
				Text *string `json:"text"`
			}
			if json.Unmarshal(lines.Bytes(), &line, jsontext.AllowInvalidUTF8(true), json.MatchCaseInsensitiveNames(true)) != nil || line.Text == nil {
				return badInput(fmt.Errorf(`line %d is not a JSON object with one string under "text"`, n), `write each line as {"text": "…"}`)
			}
			result, err := answer([]byte(*line.Text))
			if err != nil {
				return fmt.Errorf("line %d: %w", n, err)
			}
			out, err := json.Marshal(result)
			if err == nil {
				_, err = a.stdout.Write(append(out, '\n'))
			}
			if err != nil {
				return err
			}
		}
		if errors.Is(lines.Err(), bufio.ErrTooLong) {
			return badInput(fmt.Errorf("line %d is longer than %d MiB", n, maxLine>>20), "")
		}
		return lines.Err()
	})
}

// scanLinesOnce is bufio.ScanLines in linear time: it does not search the start of a
// long line again after each read.
func scanLinesOnce() bufio.SplitFunc {
	searched := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}
