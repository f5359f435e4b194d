package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"crosswire/internal/jsondoc"
	"crosswire/internal/ledger"
	"crosswire/internal/transport"
	"crosswire/internal/trust/card"
	"crosswire/internal/trust/keys"
)

func (a *app) cardCommand() *cobra.Command {
	return group("card", "Sign and verify A2A Agent Cards",
		"With no FILE, or with -, the card is read from standard input. With no --key, the gateway's keys are used.",
		a.cardSignCommand(), a.cardVerifyCommand())
}

func (a *app) cardSignCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "sign [FILE]",
		Short:   "Print a card with new signatures in the place of any that it had",
		Example: "  crosswire card sign --key agent.key card.json > agent-card.json",
		Args:    cobra.MaximumNArgs(1),
	}
	jku := command.Flags().String("jku", "", "the `URL` of the public keys, for verifiers that look there")
	return a.withKeys(command, "a `file` of private keys, each of which signs", ledger.Options{}, func(signers []keys.Key, args []string) error {
		text, err := a.readCard(args)
		if err != nil {
			return err
		}
		signed, err := jsondoc.Parse(text, jsondoc.DefaultDepth)
		if err == nil {
			signed, err = card.Sign(signed, signers, *jku)
		}
		if err != nil {
			return badInput(fmt.Errorf("sign card: %w", err), "")
		}
		_, err = fmt.Fprintf(a.stdout, "%s\n", signed.Raw())
		return err
	})
}

func (a *app) cardVerifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "verify [FILE | URL]",
		Short:   "Check a card's signature; the exit status is 1 if it does not verify",
		Example: "  crosswire card verify --key partner.jwks https://partner.example",
		Args:    cobra.MaximumNArgs(1),
	}
	asJSON := jsonFlag(command)
	return a.withKeys(command, "a `file` of trusted keys", ledger.Options{MustExist: true}, func(trusted []keys.Key, args []string) error {
		if err := card.CheckVerifiers(trusted); err != nil {
			return badInput(err, "")
		}
		text, err := a.findCard(command.Context(), args)
		if err != nil {
			return err
		}
		served, err := jsondoc.Parse(text, jsondoc.DefaultDepth)
		if err != nil {
			return refused(fmt.Errorf("the card is invalid: %w", err), "")
		}
		verified, err := card.Verify(served, trusted)
		if err != nil {
			return refused(fmt.Errorf("the card %w", err), "")
		}
		return a.printVerified(verified, *asJSON)
	})
}

// withKeys gives command the flag --key, and has it run on the keys that this names.
func (a *app) withKeys(command *cobra.Command, usage string, state ledger.Options, run func(all []keys.Key, args []string) error) *cobra.Command {
	files := command.Flags().StringArray("key", nil, usage+"; repeat for more")
	command.RunE = func(command *cobra.Command, args []string) error {
		all, err := a.keysOrOwn(command.Context(), *files, state)
		if err != nil {
			return err
		}
		return run(all, args)
	}
	return command
}

func (a *app) printVerified(v card.Verified, asJSON bool) error {
	name := v.Card.Get("name").Str()
	if asJSON {
		return writeJSON(a.stdout, map[string]any{"name": name, "key": v.KeyID, "unsigned": v.Unsigned})
	}
	a.line("verified: the card of %q is signed by key %s", name, v.KeyID)
	if len(v.Unsigned) > 0 {
		a.line("not covered by the signature: %s", list(v.Unsigned))
	}
	return nil
}

// readCard returns the text of the file that args names, or of standard input.
func (a *app) readCard(args []string) ([]byte, error) {
	if len(args) == 0 || args[0] == "-" {
		return cardText(a.stdin)
	}
	f, err := os.Open(args[0])
	if err != nil {
		return nil, badInput(fmt.Errorf("read card: %w", err), "")
	}
	defer func() { _ = f.Close() }()
	return cardText(f)
}

// findCard is readCard, but also takes the URL of an agent or of its card.
func (a *app) findCard(ctx context.Context, args []string) ([]byte, error) {
	if len(args) == 0 || !strings.Contains(args[0], "://") {
		return a.readCard(args)
	}
	u, err := url.Parse(args[0])
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, badInput(errors.New("a card's URL must be a valid http or https URL"), "")
	}
	if !strings.HasSuffix(u.Path, ".json") {
		u = u.JoinPath(".well-known/agent-card.json")
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("A2A-Version", "1.0") // as the gateway asks
	resp, err := transport.NewClient().Do(req)
	if err != nil {
		return nil, fmt.Errorf("fetch card: %w", transport.Anonymous(err))
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("fetch card: %s answered with status %d", u.Path, resp.StatusCode)
	}
	return cardText(resp.Body)
}

func cardText(r io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(asUTF8(r), card.MaxBytes+1))
	if err == nil && len(text) > card.MaxBytes {
		err = fmt.Errorf("it is larger than the limit of %d bytes", card.MaxBytes)
	}
	if err != nil {
		return nil, badInput(fmt.Errorf("read card: %w", err), "")
	}
	return text, nil
}
