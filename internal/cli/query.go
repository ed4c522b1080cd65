package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
)

func (in *invocation) queryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "query METRIC,…",
		Short: "Show metrics by dimensions and periods",
		Example: `  noctua query bookings,gbv --by guest.country --grain month --from 2026-01-01
  noctua query gbv --to-date mtd --compare yoy --by channel --order -gbv --limit 5`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := command.Flags()
	out := in.addOutputFlags(flags)
	var asked app.QueryRequest
	flags.Var(listFlag{&asked.By}, "by", "the dimensions to cut by")
	flags.StringVar(&asked.Where, "where", "", "keep only the rows for which this `expression` holds")
	flags.Var(choiceFlag{&asked.Grain, app.Grains}, "grain", "give a row for each period")
	flags.StringVar(&asked.From, "from", "", "the first `date` (default: the first with data)")
	flags.StringVar(&asked.To, "to", "", "the last `date`, included (default: the last with data)")
	flags.BoolVar(&asked.WholePeriods, "whole-periods", false, "drop partial periods")
	flags.Var(choiceFlag{&asked.WeekStart, app.Weekdays}, "week-start", "the week's first day (default: the project's)")
	flags.Var(choiceFlag{&asked.ToDate, app.ToDates}, "to-date", "count from the start of each row's week, month, quarter or year")
	flags.Var(listFlag{&asked.Compare}, "compare", "add the change from an earlier range: "+strings.Join(calendar.ComparisonNames, ", "))
	flags.Var(listFlag{&asked.Order}, "order", "the columns to sort by; -gbv puts the largest first")
	flags.IntVar(&asked.Limit, "limit", 0, "keep only the first `N` rows")
	flags.BoolVar(&asked.NoRollups, "no-rollups", false, "read the sources themselves, and no rollup")
	flags.StringVar(&asked.Sample, "sample", "", "estimate from this `share` of the subjects, such as 10%")
	explain := flags.Bool("explain", false, "print the sources chosen and their SQL instead")

	command.RunE = func(command *cobra.Command, args []string) error {
		if flags.Changed("limit") && asked.Limit < 1 {
			return usagef("--limit must be at least 1")
		}
		asked.Metrics = listed(args)
		query, err := asked.QueryAt(flagOf)
		if err != nil {
			return usageError{err}
		}
		ctx := command.Context()
		return in.withApp(ctx, func(a *app.App) error {
			if *explain {
				statements, err := a.ExplainQuery(ctx, query)
				return out.showStatements(ctx, statements, err)
			}
			result, err := a.Query(ctx, query)
			if err != nil {
				return err
			}
			return out.showWith(ctx, result.Failures, result, func() []*grid.Document {
				d := result.Document()
				if out.chosenFormat() == "html" {
					d.Title = strings.Join(asked.Metrics, ", ")
				}
				return []*grid.Document{d}
			})
		})
	}
	return command
}

func flagOf(field string) string {
	if field == "metrics" {
		return "query"
	}
	return "--" + strings.ReplaceAll(field, "_", "-")
}

func (in *invocation) metricsCommand() *cobra.Command {
	command := &cobra.Command{Use: "metrics [NAME…]", Short: "List metrics, with the dimensions that each can be cut by"}
	out := in.addOutputFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		listing, err := app.ListMetrics(in.dir, app.Texts("metrics", listed(args)...), in.options)
		if err != nil {
			return err
		}
		return out.showDocument(command.Context(), listing)
	}
	return command
}
