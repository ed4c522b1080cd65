package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/demo"
	"github.com/noctua-metrics/noctua/internal/grid"
)

const anyFreePort = "127.0.0.1:0"

func (in *invocation) demoCommand() *cobra.Command {
	var noServe bool
	var address string
	command := &cobra.Command{
		Use:   "demo [DIR]",
		Short: "Write a sample project with data, show its results, and serve it",
		Long:  "Write a made-up travel marketplace into DIR (default noctua-demo), with data through yesterday,\nshow a scorecard and a report, and serve its pages until stopped.\nDIR must be new, empty or an unchanged demo.",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			dir := append(args, "noctua-demo")[0]
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(in.dir, dir)
			}
			tour, err := app.Demo(command.Context(), dir, in.options)
			if in.progress.clear(); err != nil {
				return err
			}
			documents := []*grid.Document{{
				Title:    "Wrote a made-up travel marketplace to " + dir,
				Subtitle: fmt.Sprintf("%s searches and %s, %s", grid.Integer.Apply(float64(tour.Rows["searches"])), grid.Plural(tour.Rows["bookings"], "booking"), tour.Days),
			}}
			documents = append(append(documents, tour.Documents()...), nextSteps(dir,
				suggestion{"noctua scorecard " + demo.Broken, "see what a broken experiment looks like"},
				suggestion{"noctua scorecard " + demo.Winner + " --history", "watch the winner emerge day by day"},
				suggestion{"noctua report board -o board.html", "a report with targets and charts, from the same metrics"},
				suggestion{"noctua query gbv --by channel --grain year", "ask your own question"},
				suggestion{"noctua check", "after you edit noctua.yaml, which defines all of this"},
			))
			if err := terminalFor(in.stdout).Draw(in.stdout, documents...); err != nil || noServe {
				return err
			}
			addresses := []string{address}
			if !command.Flags().Changed("listen") {
				addresses = append(addresses, anyFreePort)
			}
			in.setLog("text", "warn") // a line for each request would push the results off the screen
			return in.serve(command.Context(), dir, func(url string) {
				fmt.Fprintf(in.stdout, "\nOpen %s in a browser. Ctrl-C stops the server, and `noctua serve` starts it again.\n", url)
			}, addresses...)
		},
	}
	command.Flags().BoolVar(&noServe, "no-serve", false, "exit after showing the results")
	command.Flags().StringVar(&address, "listen", defaultAddress, "the `address` to serve on; if the default is taken, any free port")
	return command
}
