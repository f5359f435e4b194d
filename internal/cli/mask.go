package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crosswire/internal/config"
	"crosswire/internal/detect/personal"
	"crosswire/internal/ledger"
	"crosswire/internal/server"
)

// maxMaskInput bounds what `mask` holds in memory.
const maxMaskInput = 256 << 20

type maskedText struct {
	Text     string             `json:"text"`
	Findings []personal.Finding `json:"findings"`
}

func (a *app) maskCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "mask [FILE]",
		Short:   "Mask the personal data in a text",
		Long:    "Print FILE, or standard input, with its personal data masked. JSON stays JSON.\n\nThe types are:\n  " + strings.Join(typeNames(), "\n  "),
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
		mask := func(text []byte) (any, error) {
			found, err := search.Text(ctx, text)
			return maskedText{string(masker.Mask(text, found)), found}, err
		}
		if *asLines {
			return a.eachLine(args, mask)
		}
		text, err := a.readToMask(args)
		if err != nil {
			return err
		}
		if !*asJSON {
			return a.printMasked(ctx, search, masker, text)
		}
		masked, err := mask(text)
		if err != nil {
			return err
		}
		return writeJSON(a.stdout, masked)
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

func (a *app) readToMask(args []string) (text []byte, err error) {
	err = a.withInput(args, func(r io.Reader) error {
		text, err = io.ReadAll(io.LimitReader(r, maxMaskInput+1))
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case len(text) > maxMaskInput:
		return nil, badInput(fmt.Errorf("the input is larger than %d MiB", maxMaskInput>>20), "split it, or use --jsonl")
	case bytes.IndexByte(text, 0) >= 0:
		return nil, badInput(errors.New("the input is not text"), "save it as CSV, JSON or plain text")
	}
	return text, nil
}

func (a *app) printMasked(ctx context.Context, search personal.Search, masker personal.Masker, text []byte) error {
	masked, err := search.Mask(ctx, masker, text)
	if err != nil {
		return err
	}
	if !a.colour {
		_, err = a.stdout.Write(masked)
		return err
	}
	for line := range strings.Lines(string(masked)) {
		a.line("%s", strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    "))
	}
	return nil
}
