package cli

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/internal/app"
)

func (in *invocation) buildCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "build [NAME…]",
		Short: "Bring rollups and materialised sources up to date",
		Example: `  noctua build
  noctua build --suggest`,
	}
	out := in.addOutputFlags(command.Flags())
	_ = command.Flags().MarkHidden("no-cache") // it exists, and here means --full
	full := command.Flags().Bool("full", false, "build every day again, even those that are current")
	suggest := command.Flags().Bool("suggest", false, "build nothing, and propose rollups for the reports and the logged queries")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		if *suggest && (len(args) > 0 || *full) {
			return usagef("--suggest builds nothing, so it takes no names and no --full")
		}
		return in.withApp(ctx, func(a *app.App) error {
			if *suggest {
				return out.showSuggestions(ctx, a)
			}
			build, err := a.Build(ctx, args, *full || in.options.NoCache)
			if build == nil || err != nil && len(build.Tables) == 0 || ctx.Err() != nil {
				return err
			}
			return errors.Join(err, out.showDocument(ctx, build))
		})
	}
	return command
}

func (o *output) showSuggestions(ctx context.Context, a *app.App) error {
	format := o.chosenFormat()
	if format != "table" && format != "json" {
		return usagef("--suggest gives YAML or JSON, and not %s", format)
	}
	suggestions, err := a.SuggestRollups(ctx)
	switch {
	case err != nil:
		return err
	case format == "json":
		return o.show(ctx, suggestions, nil)
	}
	return o.write(ctx, func(w io.Writer) error {
		_, err := io.WriteString(w, suggestions.YAML())
		return err
	})
}
