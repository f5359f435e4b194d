package cli

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/detect/extract"
	"crosswire/internal/detect/personal"
	"crosswire/internal/jsondoc"
	"crosswire/internal/ledger"
	"crosswire/internal/server"
)

type maskedText struct {
	Text     string             `json:"text"`
	Findings []personal.Finding `json:"findings"`
}

func (a *app) maskCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "mask [FILE]",
		Short:   "Mask the personal data in a text",
		Long:    "Print FILE, or standard input, with its personal data masked. JSON stays JSON.\nOf a document, an archive or a raw email, the masked text is printed.\n\nThe types are:\n  " + strings.Join(typeNames(), "\n  "),
		Example: "  echo \"Ask Ana Silva on +44 20 7946 0958\" | crosswire mask\n  crosswire mask --style pseudonym customers.csv",
		Args:    cobra.MaximumNArgs(1),
	}
	names := command.Flags().StringSlice("types", nil, "the `types` to mask (default all)")
	style := command.Flags().String("style", string(personal.Asterisks), "what takes a value's place: asterisks, tag or pseudonym")
	asJSON, asLines := jsonFlag(command), linesFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		types, err := personal.ParseTypes(*names)
		if err != nil {
			return badInput(err, "the types are "+list(typeNames()))
		}
		c, err := a.readConfig(a.configPath(), config.Load)
		if err != nil {
			return err
		}
		masker, err := newMasker(ctx, c, personal.Style(strings.ToLower(*style)))
		if err != nil {
			return err
		}
		search := personal.Search{Types: types, Remote: c.Detectors.Personal()}
		if *asLines {
			return a.eachLine(args, func(text []byte) (any, error) {
				found, err := search.Text(ctx, text)
				return maskedText{string(masker.Mask(text, found)), found}, err
			})
		}
		out := bufio.NewWriterSize(a.stdout, 64<<10)
		err = a.withBytes(args, func(r io.Reader) error {
			r, err := textOf(r)
			if err != nil {
				return err
			}
			switch r = (textOnly{r}); {
			case *asJSON:
				return writeMaskedJSON(ctx, search, masker, out, r)
			case a.colour:
				return search.Mask(ctx, masker, terminalText{out}, r)
			}
			return search.Mask(ctx, masker, out, r)
		})
		switch {
		case errors.Is(err, personal.ErrUnitTooLong), errors.Is(err, personal.ErrBrokenString):
			return badInput(err, "the output stops before that place")
		case err != nil:
			return err
		}
		return out.Flush()
	}
	return command
}

func typeNames() (names []string) {
	for _, t := range personal.Types() {
		names = append(names, string(t))
	}
	return names
}

// newMasker takes the key of pseudonyms from the state, so that they are the gateway's.
func newMasker(ctx context.Context, c *config.Config, style personal.Style) (personal.Masker, error) {
	if !slices.Contains([]personal.Style{personal.Asterisks, personal.Tag, personal.Pseudonym}, style) {
		return personal.Masker{}, badInput(fmt.Errorf("%q is not a style", style), "the styles are asterisks, tag and pseudonym")
	}
	if style != personal.Pseudonym {
		return personal.Masker{Style: style}, nil
	}
	l, err := server.OpenLedger(ctx, c, ledger.Options{})
	if err != nil {
		return personal.Masker{}, err
	}
	key := l.Digest(personal.KeyPurpose)
	return personal.Masker{Style: style, Key: key[:]}, l.Close()
}

// textOf returns r's text in UTF-8. Plain text is streamed, and any other file is read whole.
func textOf(r io.Reader) (io.Reader, error) {
	const head = 64 << 10
	data, err := io.ReadAll(io.LimitReader(r, head))
	if err != nil {
		return nil, err
	}
	whole := io.Reader(bytes.NewReader(data))
	if len(data) == head { // a terminal would wait for a second end of input
		whole = io.MultiReader(whole, r)
	}
	if !extract.Starts(data) || data[0] >= 0xFE { // UTF-16 with a byte order mark
		return asUTF8(whole), nil
	}
	const hint = "save it as CSV, JSON or plain text"
	if data, err = io.ReadAll(io.LimitReader(whole, personal.MaxUnit+1)); err != nil {
		return nil, err
	} else if len(data) > personal.MaxUnit {
		return nil, badInput(fmt.Errorf("the input is a document or an archive of more than %d MiB", personal.MaxUnit>>20), hint)
	}
	var files extract.Reader
	files.Allow(len(data))
	file := files.Read(data)
	if why := cmp.Or(file.Unreadable, file.Exceeded); why != "" {
		return nil, badInput(fmt.Errorf("cannot read the input's text: %s", why), hint)
	} else if len(file.Texts) == 0 {
		return nil, badInput(fmt.Errorf("the input is a %s file with no text", file.Format), hint)
	}
	return bytes.NewReader(bytes.Join(file.Texts, []byte("\n"))), nil
}

// textOnly fails at a zero byte, which shows that its input is not text.
type textOnly struct{ r io.Reader }

func (t textOnly) Read(p []byte) (int, error) {
	n, err := t.r.Read(p)
	if bytes.IndexByte(p[:n], 0) >= 0 {
		return 0, badInput(errors.New("the input is not text"), "save it as CSV, JSON or plain text")
	}
	return n, err
}

// terminalText writes text so that a terminal shows it and obeys nothing in it.
type terminalText struct{ w io.Writer }

func (t terminalText) Write(p []byte) (int, error) {
	lines := strings.Split(string(p), "\n")
	for i, line := range lines {
		lines[i] = printable(strings.ReplaceAll(strings.TrimRight(line, "\r"), "\t", "    "))
	}
	_, err := io.WriteString(t.w, strings.Join(lines, "\n"))
	return len(p), err
}

// writeMaskedJSON writes what writeJSON would for a maskedText, without holding the text.
// The findings come after it, so they are kept until then. w remembers a failed write.
func writeMaskedJSON(ctx context.Context, search personal.Search, masker personal.Masker, w *bufio.Writer, r io.Reader) error {
	var findings [][]personal.Finding
	offset := 0
	fmt.Fprint(w, "{\n  \"text\": \"")
	err := search.Stream(ctx, r, func(piece []byte, found []personal.Finding) error {
		quoted := jsondoc.Quote(masker.Mask(piece, found))
		found = slices.Clone(found)
		for i := range found {
			found[i].Start += offset
			found[i].End += offset
		}
		findings, offset = append(findings, found), offset+len(piece)
		_, err := w.Write(quoted[1 : len(quoted)-1])
		return err
	})
	if err != nil {
		return err
	}
	fmt.Fprint(w, "\",\n  \"findings\": [")
	separator, end := "", "]"
	for _, found := range findings {
		for _, f := range found {
			fmt.Fprintf(w, "%s\n    {\n      \"type\": %s,\n      \"start\": %d,\n      \"end\": %d\n    }", separator, jsondoc.Quote(f.Type), f.Start, f.End)
			separator, end = ",", "\n  ]"
		}
	}
	_, err = fmt.Fprintf(w, "%s\n}\n", end)
	return err
}
