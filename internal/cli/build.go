package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
)

func (in *invocation) buildCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "build [ROLLUP…]",
		Short: "Bring rollups up to date",
		Example: `  noctua build
  noctua build --suggest`,
	}
	out := in.addOutputFlags(command.Flags())
	full := command.Flags().Bool("full", false, "build every day again, even those that are current")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		return in.withApp(ctx, func(a *app.App) error {
			build, err := a.Build(ctx, args, *full)
			if build == nil || err != nil && len(build.Tables) == 0 || ctx.Err() != nil {
				return err
			}
			return errors.Join(err, out.show(ctx, build, func() []*grid.Document { return []*grid.Document{build.Document()} }))
		})
	}
	return command
}
