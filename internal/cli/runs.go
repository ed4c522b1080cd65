package cli

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
)

func (in *invocation) runCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "run",
		Short: "Do all that is due, then exit: for system cron or Airflow",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return app.RunDue(command.Context(), in.dir, in.options)
		},
	}
}

func (in *invocation) runsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "runs [NAME]",
		Short: "Show the history of runs and what is next, or what was published",
		Example: `  noctua runs
  noctua runs weekly_business --on 2026-03-03 -o then.xlsx`,
		Args: cobra.MaximumNArgs(1),
	}
	flags := command.Flags()
	out := in.addOutputFlags(flags)
	var on dateFlag
	flags.Var(&on, "on", "show what NAME had published by the end of this day")
	id := flags.Int64("show", 0, "show the result of the run with this `id`")
	limit := flags.Int("limit", 30, "list the latest `N` runs")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, name := command.Context(), ""
		if len(args) > 0 {
			name = args[0]
		}
		switch {
		case on.date != nil && (name == "" || flags.Changed("show")):
			return usagef("--on needs a NAME, and does not go with --show")
		case *limit < 1:
			return usagef("--limit must be at least 1")
		case on.date != nil || flags.Changed("show"):
			result, err := app.Published(ctx, in.dir, *id, name, on.date, in.options)
			if err != nil {
				return err
			}
			return out.show(ctx, json.RawMessage(result.JSON), func() []*grid.Document { return result.Documents })
		}
		history, err := app.Runs(ctx, in.dir, name, *limit, in.options)
		if err != nil {
			return err
		}
		return out.showDocument(ctx, history)
	}
	return command
}
