package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crosswire/internal/ledger"
	"crosswire/internal/server"
	"crosswire/internal/trust/keys"
)

const keyTypes = keys.Ed25519 + ", " + keys.P256 + " or " + keys.HMAC + " (a shared secret, for requests only)"

func (a *app) keyCommand() *cobra.Command {
	return group("key", "Make, show and rotate the keys that sign cards and requests",
		"A key file is a JWK Set with the newest key first. No command prints a private key or a secret.",
		a.keyGenerateCommand(), a.keyPublicCommand(), a.keyListCommand(), a.keyRotateCommand(), a.keyRetireCommand())
}

func (a *app) keyGenerateCommand() *cobra.Command {
	command := &cobra.Command{Use: "generate FILE", Short: "Write a new key to a new file, and print its id", Args: cobra.ExactArgs(1)}
	keyType := command.Flags().String("type", keys.Ed25519, "the `type`: "+keyTypes)
	command.RunE = func(_ *cobra.Command, args []string) error {
		key, err := keys.Generate(strings.ToLower(*keyType))
		if err == nil {
			err = keys.Create(args[0], key)
		}
		switch {
		case errors.Is(err, fs.ErrExist):
			return badInput(fmt.Errorf("%q exists, and is left as it is", args[0]), "`crosswire key rotate` adds a key to a file")
		case err != nil:
			return badInput(err, "")
		}
		a.line("%s", key.KeyID)
		return nil
	}
	return command
}

func (a *app) keyPublicCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "public [FILE]",
		Short: "Print the public keys of a file, or else those of the gateway, as a JWK Set",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			all, err := a.keysOrOwn(command.Context(), args, ledger.Options{})
			if err != nil {
				return err
			}
			if len(keys.Public(all)) == 0 {
				return badInput(errors.New("a shared secret has no public key"), "give the other side a copy of the file, by a safe road")
			}
			set, err := keys.MarshalPublic(all)
			if err == nil {
				_, err = a.stdout.Write(set)
			}
			return err
		},
	}
}

func (a *app) keyListCommand() *cobra.Command {
	type entry struct {
		ID        string `json:"id"`
		Type      string `json:"type"`
		Algorithm string `json:"algorithm"`
		Private   bool   `json:"private"`
	}
	command := &cobra.Command{Use: "list [FILE]", Short: "List the keys of a file, or else those of the gateway", Args: cobra.MaximumNArgs(1)}
	asJSON := jsonFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		all, err := a.keysOrOwn(command.Context(), args, ledger.Options{})
		if err != nil {
			return err
		}
		var entries []entry
		rows := [][]string{{"ID", "TYPE", "ALGORITHM", "PRIVATE"}}
		for _, k := range all {
			entries = append(entries, entry{k.KeyID, k.Type(), k.Algorithm, k.CanSign()})
			rows = append(rows, []string{k.KeyID, k.Type(), k.Algorithm, map[bool]string{true: "yes", false: "no"}[k.CanSign()]})
		}
		if *asJSON {
			return writeJSON(a.stdout, entries)
		}
		return a.table(rows)
	}
	return command
}

func (a *app) keyRotateCommand() *cobra.Command {
	command := &cobra.Command{Use: "rotate FILE", Short: "Put a new key in front of a file's keys, and print its id", Args: cobra.ExactArgs(1)}
	keyType := command.Flags().String("type", "", "the `type`: "+keyTypes+" (default: that of the newest key)")
	command.RunE = func(_ *cobra.Command, args []string) error {
		var key keys.Key
		err := keys.Update(args[0], func(old []keys.Key) (_ []keys.Key, err error) {
			key, err = keys.Generate(cmp.Or(strings.ToLower(*keyType), old[0].Type()))
			return append([]keys.Key{key}, old...), err
		})
		if err != nil {
			return badInput(err, "")
		}
		a.line("%s", key.KeyID)
		a.note("the older keys stay: once every verifier has the new one, remove them with `crosswire key retire`")
		return nil
	}
	return command
}

func (a *app) keyRetireCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "retire FILE ID",
		Short: "Remove a key from a file, for good",
		Args:  cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			file, id := args[0], args[1]
			err := keys.Update(file, func(old []keys.Key) ([]keys.Key, error) {
				kept := slices.DeleteFunc(slices.Clone(old), func(k keys.Key) bool { return k.KeyID == id })
				switch len(kept) {
				case len(old):
					return nil, fmt.Errorf("%q has no key with that id; `crosswire key list` shows the ids", file)
				case 0:
					return nil, fmt.Errorf("that is the only key in %q; `crosswire key rotate` adds another", file)
				}
				return kept, nil
			})
			if err != nil {
				return badInput(err, "")
			}
			a.line("retired %s", id)
			return nil
		},
	}
}

// keysOrOwn returns the keys in files, or with none, those that sign the gateway's cards.
// A state that is missing, and that o does not let it create, has no keys.
func (a *app) keysOrOwn(ctx context.Context, files []string, o ledger.Options) ([]keys.Key, error) {
	if len(files) > 0 {
		all, err := keys.Load(files...)
		if err != nil {
			return nil, badInput(err, "")
		}
		return all, nil
	}
	c, err := a.stateConfig()
	if err != nil {
		return nil, err
	}
	if c.SigningKey != "" {
		return server.SigningKeys(c, nil)
	}
	a.note("no signing_key is set, so this is the key of the state %q", c.State)
	state, err := server.OpenLedger(ctx, c, o)
	if errors.Is(err, ledger.ErrNotFound) {
		a.noteNoState(c)
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	own, err := server.SigningKeys(c, state.Secret)
	return own, errors.Join(err, state.Close())
}
