package cli

import (
	"github.com/spf13/cobra"
)

func (a *app) schemaCommand(short string, schema func() []byte) *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := a.stdout.Write(schema())
			return err
		},
	}
}
