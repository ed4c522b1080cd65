package cli

import (
	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/reports"
)

func (in *invocation) reportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "report NAME",
		Short:   "Show a report: periods against earlier periods",
		Example: "  noctua report weekly_business --as-of 2026-03-15 --format json",
		Args:    cobra.MaximumNArgs(1),
	}
	out := in.addOutputFlags(command.Flags())
	var asOf dateFlag
	command.Flags().Var(&asOf, "as-of", "the report's last day (default: the last for which its sources are complete)")
	explain := command.Flags().Bool("explain", false, "print the sources chosen and their SQL instead")
	command.Flags().BoolVar(&in.options.NoRollups, "no-rollups", false, "read the sources themselves, and no rollup")
	delivery := addDeliverFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx, name := command.Context(), ""
		if len(args) > 0 {
			name = args[0]
		}
		if err := delivery.validate(*explain); err != nil {
			return err
		}
		return in.withApp(ctx, func(a *app.App) error {
			if *explain {
				statements, err := a.ExplainReport(ctx, name, asOf.date)
				return out.showStatements(ctx, statements, err)
			}
			var report *reports.Report
			var err error
			if delivery.deliver {
				report, err = a.DeliverReport(ctx, name, asOf.date, delivery.force)
			} else {
				report, err = a.Report(ctx, name, asOf.date)
			}
			if err != nil {
				return err
			}
			return out.showWith(ctx, report.Failures, report, func() []*grid.Document { return []*grid.Document{report.Document()} })
		})
	}
	return command
}
