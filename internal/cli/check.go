package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/monitor"
)

func (in *invocation) checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check",
		Short: "Validate the definitions, and hold them against the data",
		Args:  cobra.NoArgs,
	}
	command.Flags().BoolVar(&in.options.NoCache, "no-cache", false, "read every file anew")
	deliveries := command.Flags().Bool("deliveries", false, "also prove access to every destination, publishing nothing")
	command.RunE = func(command *cobra.Command, _ []string) error {
		checkup, err := app.Check(command.Context(), in.dir, in.options)
		var reachable []string
		if *deliveries {
			var deliveryErr error
			reachable, deliveryErr = app.CheckDeliveries(command.Context(), in.dir, in.options)
			err = errors.Join(err, deliveryErr)
		}
		if in.progress.clear(); err != nil {
			return err
		}
		d := checkupDocument(checkup)
		for _, destination := range reachable {
			d.Lead = append(d.Lead, grid.Line{Tone: grid.Good, Text: destination})
		}
		return terminalFor(in.stdout).Draw(in.stdout, d)
	}
	return command
}

func checkupDocument(c *app.Checkup) *grid.Document {
	d := &grid.Document{Lead: []grid.Line{{Tone: grid.Good, Text: fmt.Sprintf("No errors in %s, %s, %s and %s.",
		grid.Plural(len(c.Sources), "source"), grid.Plural(c.Metrics, "metric"), grid.Plural(c.Experiments, "experiment"), grid.Plural(c.Reports, "report"))}}}
	for _, warning := range c.Warnings {
		d.Lead = append(d.Lead, grid.Line{Tone: grid.Caution, Text: warning})
	}
	sources := &grid.Grid{Columns: []grid.Column{{Header: "Source", Left: true}, {Header: "Rows"}, {Header: "Complete days", Left: true}}}
	for _, source := range c.Sources {
		days := ""
		if source.Loaded != nil {
			days = source.Loaded.String()
		}
		sources.Rows = append(sources.Rows, grid.Row{Cells: []grid.Cell{grid.Text(source.Name), grid.Number(float64(source.Rows), grid.Integer), grid.Text(days)}})
	}
	if len(sources.Rows) > 0 {
		d.Grids = append(d.Grids, sources)
	}
	if len(c.Findings) > 0 {
		d.Grids = append(d.Grids, monitor.FindingsGrid(c.Findings))
	}
	return d
}
