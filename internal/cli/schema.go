package cli

import (
	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/configs/schema"
)

func (in *invocation) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of noctua.yaml, for editors",
		Example: "  noctua schema > noctua.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := in.stdout.Write(schema.JSON())
			return err
		},
	}
}
