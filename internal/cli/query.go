package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
	"github.com/noctua-metrics/noctua/metrics"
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
	var f app.QueryRequest
	flags.Var(listFlag{&f.By}, "by", "the dimensions to cut by")
	flags.StringVar(&f.Where, "where", "", "keep only the rows for which this `expression` holds")
	flags.Var(choiceFlag{&f.Grain, app.Grains}, "grain", "give a row for each period")
	flags.StringVar(&f.From, "from", "", "the first `date` (default: the first with data)")
	flags.StringVar(&f.To, "to", "", "the last `date`, included (default: the last with data)")
	flags.BoolVar(&f.WholePeriods, "whole-periods", false, "drop partial periods")
	flags.Var(choiceFlag{&f.WeekStart, app.Weekdays}, "week-start", "the week's first day (default: the project's)")
	flags.Var(choiceFlag{&f.ToDate, app.ToDates}, "to-date", "count from the start of each row's week, month, quarter or year")
	flags.Var(listFlag{&f.Compare}, "compare", "add the change from an earlier range: "+strings.Join(calendar.ComparisonNames, ", "))
	flags.Var(listFlag{&f.Order}, "order", "the columns to sort by; -gbv puts the largest first")
	flags.IntVar(&f.Limit, "limit", 0, "keep only the first `N` rows")
	flags.BoolVar(&f.NoRollups, "no-rollups", false, "read the sources themselves, and no rollup")
	flags.StringVar(&f.Sample, "sample", "", "estimate from this `share` of the subjects, such as 10%")
	explain := flags.Bool("explain", false, "print the sources chosen and their SQL instead")

	command.RunE = func(command *cobra.Command, args []string) error {
		if flags.Changed("limit") && f.Limit < 1 {
			return usagef("--limit must be at least 1")
		}
		f.Metrics = splitList(strings.Join(args, ","))
		query, err := f.QueryAt(flagOf)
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
					d.Title = strings.Join(f.Metrics, ", ")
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

// showStatements writes each source's SQL under a comment that says what it is for.
func (o *output) showStatements(ctx context.Context, statements []metrics.Statement, err error) error {
	if err != nil {
		return err
	}
	if o.chosenFormat() == "json" {
		return o.show(ctx, map[string]any{"statements": statements}, nil)
	}
	var script strings.Builder
	for _, s := range statements {
		comment := fmt.Sprintf("-- Source %s, for %s. Joins: %s.", s.Source, strings.Join(s.Totals, ", "), cmp.Or(strings.Join(s.Joins, ", "), "none"))
		comment = render.Printable(comment)
		for _, line := range s.Routing {
			comment += "\n-- " + render.Printable(line)
		}
		fmt.Fprintf(&script, "%s\n%s;\n\n", comment, s.SQL)
	}
	return o.writeSQL(ctx, cmp.Or(script.String(), "-- No source has data for the range, so none is read.\n"))
}

func (in *invocation) metricsCommand() *cobra.Command {
	command := &cobra.Command{Use: "metrics [NAME…]", Short: "List metrics, with the dimensions that each can be cut by"}
	out := in.addOutputFlags(command.Flags())
	command.RunE = func(command *cobra.Command, args []string) error {
		listing, err := app.ListMetrics(in.dir, app.Texts("metrics", splitList(strings.Join(args, ","))...), in.options)
		if err != nil {
			return err
		}
		return out.show(command.Context(), listing, func() []*grid.Document { return []*grid.Document{listing.Document()} })
	}
	return command
}
