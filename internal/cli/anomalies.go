package cli

import (
	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
)

func (in *invocation) anomaliesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "anomalies [METRIC,…]",
		Short: "Show metrics' days against their usual range, and their incidents",
		Example: `  noctua anomalies                       every watched metric
  noctua anomalies bookings --by channel --from 2026-01-01 --format csv`,
	}
	flags := command.Flags()
	out := in.addOutputFlags(flags)
	var by []string
	var from, to dateFlag
	flags.Var(listFlag{&by}, "by", "also judge the segments of each of these dimensions (default: those it is watched by)")
	flags.Var(&from, "from", "the first day (default: 90 days back)")
	flags.Var(&to, "to", "the last day (default: the last that is complete)")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		return in.withApp(ctx, func(a *app.App) error {
			all, err := a.Anomalies(ctx, app.Texts("metric", listed(args)...), app.AnomalyRequest{By: app.Texts("--by", by...), From: from.date, To: to.date})
			if err != nil {
				return err
			}
			return out.show(ctx, map[string]any{"metrics": all}, func() (documents []*grid.Document) {
				for _, anomalies := range all {
					documents = append(documents, anomalies.Document())
				}
				return documents
			})
		})
	}
	return command
}
