package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/scorecard"
)

// terminalSegments is how many of a dimension's segments a table shows.
const terminalSegments = 12

type scorecardRequest struct {
	*output
	*deliverFlags
	asOf                                      dateFlag
	explain, history, sinceExposure, bayesian bool
	file                                      app.FileExperiment
}

func (in *invocation) scorecardCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "scorecard [NAME…]",
		Short: "Show experiments' results",
		Long:  "Show experiments' results. With no name, show every experiment, in one pass over the data.\nWith --file, analyse one flat file, with no project.",
		Example: `  noctua scorecard new_checkout --as-of 2026-03-14
  noctua scorecard --file test.csv --variant group --metrics converted,revenue --by country`,
	}
	flags := command.Flags()
	r := &scorecardRequest{output: in.addOutputFlags(flags), deliverFlags: addDeliverFlags(flags)}
	flags.Var(&r.asOf, "as-of", "show the results as they stood at the end of this day")
	flags.BoolVar(&r.explain, "explain", false, "print the plan as one SQL statement instead")
	flags.BoolVar(&r.history, "history", false, "add each metric's results day by day; JSON has them unless this is false")
	flags.BoolVar(&r.sinceExposure, "since-exposure", false, "add each metric's effect by days since exposure")
	flags.BoolVar(&r.bayesian, "bayes", false, "add the chance to win and the expected loss")

	fileFlags := pflag.NewFlagSet("file", pflag.ContinueOnError)
	fileFlags.StringVar(&r.file.Variant, "variant", "", "the `column` of each row's variant")
	fileFlags.Var(listFlag{&r.file.Metrics}, "metrics", "the columns to average")
	fileFlags.StringVar(&r.file.Control, "control", "", "the control's `name`")
	fileFlags.StringVar(&r.file.Subject, "subject", "", "the `column` of ids, where a subject has several rows")
	fileFlags.StringVar(&r.file.Split, "split", "", "the planned `split`, such as A=50,B=50")
	fileFlags.Var(listFlag{&r.file.By}, "by", "the columns to cut by")
	fileFlags.StringVar(&r.file.Where, "where", "", "keep only the rows for which this `expression` holds")
	fileFlags.StringVar(&r.file.Strata, "strata", "", "the `column` within whose values subjects were randomised")
	fileFlags.Var(listFlag{&r.file.Covariates}, "covariate", "a column from before the experiment to adjust by (CUPED), or METRIC=COLUMN for each")
	addReadingFlags(fileFlags, &r.file.Reading)
	fileFlags.VisitAll(func(f *pflag.Flag) { f.Usage = "with --file: " + f.Usage })
	flags.StringVar(&r.file.File, "file", "", "a `file` with a variant and outcomes on each row")
	flags.AddFlagSet(fileFlags)

	command.RunE = func(command *cobra.Command, names []string) (err error) {
		if err := r.validate(r.explain); err != nil {
			return err
		}
		if r.file.File != "" {
			return r.runOnFile(command.Context(), names)
		}
		fileFlags.VisitAll(func(f *pflag.Flag) {
			if f.Changed {
				err = usagef("--%s goes with --file; in a project, the experiment's definition says this", f.Name)
			}
		})
		if err != nil {
			return err
		}
		if !flags.Changed("history") {
			r.history = r.chosenFormat() == "json"
		}
		return in.withApp(command.Context(), func(a *app.App) error { return r.run(command.Context(), a, names) })
	}
	return command
}

func (r *scorecardRequest) runOnFile(ctx context.Context, names []string) error {
	switch {
	case len(names) > 0:
		return usagef("give an experiment's name or --file, not both")
	case r.file.Variant == "" || len(r.file.Metrics) == 0:
		return usagef("--file needs --variant COLUMN and --metrics COLUMN,…")
	case r.deliver:
		return usagef("--file has no destinations; write the result with -o, or a project with `noctua init`")
	case r.asOf.date != nil || r.history || r.sinceExposure:
		return usagef("--file reads no dates; keep some days with --where, or write a project with `noctua init`")
	}
	a, err := app.OpenFile(ctx, r.dir, r.file, r.explain, r.options)
	if err != nil {
		return err
	}
	defer a.Close()
	return r.run(ctx, a, nil)
}

func (r *scorecardRequest) run(ctx context.Context, a *app.App, names []string) error {
	options := scorecard.Options{AsOf: r.asOf.date, SinceExposure: r.sinceExposure}
	if r.explain {
		sql, err := a.ExplainScorecards(ctx, names, options)
		if err != nil {
			return err
		}
		return r.writeSQL(ctx, sql+";\n")
	}
	options.NoHistory = !r.history
	var scorecards []*scorecard.Scorecard
	var err error
	if r.deliver {
		scorecards, err = a.DeliverScorecards(ctx, names, r.asOf.date, r.force)
	} else {
		scorecards, err = a.Scorecards(ctx, names, options)
	}
	// A file that lacks some experiments must not replace one that has them all.
	if len(scorecards) == 0 || err != nil && r.path != "" {
		return err
	}
	layout := scorecard.Layout{History: r.history, Bayesian: r.bayesian}
	if r.chosenFormat() == "table" {
		layout.Segments = terminalSegments
	}
	return errors.Join(err, r.showWith(ctx, scorecard.FailuresOf(scorecards), map[string]any{"scorecards": scorecards}, func() []*grid.Document {
		var documents []*grid.Document
		for _, s := range scorecards {
			documents = append(documents, s.Document(layout))
		}
		return documents
	}))
}

func (in *invocation) interactionsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "interactions [NAME…]",
		Short: "Find concurrent experiments that change each other's effects",
	}
	var asOf dateFlag
	out := in.addOutputFlags(command.Flags())
	command.Flags().Var(&asOf, "as-of", "scan the results as they stood at the end of this day")
	command.RunE = func(command *cobra.Command, names []string) error {
		return in.withApp(command.Context(), func(a *app.App) error {
			scan, err := a.Interactions(command.Context(), names, asOf.date)
			if scan == nil || err != nil && out.path != "" {
				return err
			}
			return errors.Join(err, out.showDocument(command.Context(), scan))
		})
	}
	return command
}
