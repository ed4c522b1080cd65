package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/internal/app"
)

// addTrial makes a command of a request about a made-up experiment of so many days.
func (in *invocation) addTrial(command *cobra.Command, days int, run func(context.Context, *app.App, app.Trial) (documented, error)) *cobra.Command {
	var t app.Trial
	var asOf dateFlag
	flags := command.Flags()
	out := in.addOutputFlags(flags)
	flags.StringVar(&t.Subject, "subject", "", "the `subject` to randomise")
	flags.StringVar(&t.Among, "among", "", "the `source` whose subjects take part (default: the one with the most rows)")
	flags.StringVar(&t.Where, "where", "", "let in only that source's rows for which this `expression` holds")
	flags.StringVar(&t.Split, "split", "", "the `split`, control first, such as A=90,B=10 (default: even)")
	flags.StringVar(&t.Within, "within", "", "count events for this `long` after a subject enters, such as 7d")
	flags.StringVar(&t.Cap, "cap", "", "the `limit` on a subject's total, such as p99.9")
	flags.StringVar(&t.Alpha, "alpha", "", "the `rate` of false results to allow (default 5%)")
	flags.BoolVar(&t.NoCUPED, "no-cuped", false, "do not adjust for the pre-period")
	flags.IntVar(&t.Days, "days", days, "how many days of history to use")
	flags.Var(&asOf, "as-of", "use the history through this day")
	command.Args = cobra.MinimumNArgs(1)
	command.RunE = func(command *cobra.Command, args []string) error {
		for _, arg := range args {
			t.Metrics = append(t.Metrics, splitList(arg)...)
		}
		t.AsOf = asOf.date
		return in.withApp(command.Context(), func(a *app.App) error {
			result, err := run(command.Context(), a, t)
			if err != nil {
				return err
			}
			return out.showDocument(command.Context(), result)
		})
	}
	return command
}

func (in *invocation) powerCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "power METRIC…",
		Short:   "Show the lift that an experiment could detect, by duration",
		Example: "  noctua power gbv --subject guest --traffic 20% --lift 3%",
	}
	flags := command.Flags()
	power := flags.String("power", "", "the `chance` of finding the lift (default 80%)")
	traffic := flags.String("traffic", "", "the `share` of subjects that take part (default 100%)")
	lift := flags.String("lift", "", "also say how many days this `lift` takes, such as 3%")
	return in.addTrial(command, app.DefaultPowerDays, func(ctx context.Context, a *app.App, t app.Trial) (documented, error) {
		return a.Power(ctx, t, *power, *traffic, *lift)
	})
}

func (in *invocation) aaCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "aa METRIC…",
		Short:   "Split past subjects at random many times, and count the false wins",
		Example: "  noctua aa gbv bookers --subject guest --split A=90,B=10",
	}
	runs := command.Flags().Int("runs", 1000, "how many splits to make")
	seed := command.Flags().Uint64("seed", 1, "the seed of the splits")
	return in.addTrial(command, 28, func(ctx context.Context, a *app.App, t app.Trial) (documented, error) {
		return a.AA(ctx, t, *runs, *seed)
	})
}
