package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
)

func (in *invocation) initCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "init FILE… | --engine URL TABLE…",
		Short: "Write a noctua.yaml from your files' or tables' columns",
		Long:  "Write a noctua.yaml with sources, metrics, experiments and a report, guessed from the files' columns and values.\nA FILE can be a folder or a glob. No file is ever overwritten.",
		Example: `  noctua init orders.csv users.csv exposures.parquet
  noctua init 'exports/sales-*.csv' --encoding windows-1252 --date-order dmy
  noctua init --engine "$WAREHOUSE_URL" shop.orders shop.users
  noctua init --report orders`,
	}
	var reading app.Reading
	addReadingFlags(command.Flags(), &reading)
	output := command.Flags().StringP("output", "o", "", "write to this `file` instead, or with - to standard output")
	warehouse := command.Flags().String("engine", "", "read tables from the warehouse at this `URL`; its password is never written down")
	source := command.Flags().String("report", "", "instead, add a first report on this `source` to the project")
	command.RunE = func(command *cobra.Command, files []string) error {
		if *source != "" {
			if len(files) > 0 || *warehouse != "" || reading != (app.Reading{}) {
				return usagef("--report works on a project's source, and takes no files")
			}
			return in.withApp(command.Context(), func(a *app.App) error { return in.initReport(command.Context(), a, *source, *output) })
		}
		if command.Flags().Changed("engine") && (*warehouse == "" || len(files) == 0) {
			return usagef("give a URL and name the tables: noctua init --engine postgres://user@host/database shop.orders")
		}
		if len(files) == 0 {
			return usagef("name the data files, or their folder: noctua init orders.csv")
		}
		path := cmp.Or(*output, filepath.Join(in.dir, configs.FileName))
		if path == "-" {
			path = ""
		}
		draft, err := app.Init(command.Context(), in.dir, *warehouse, files, reading, path, in.options)
		if in.progress.clear(); err != nil {
			return err
		}
		if path != "" {
			return terminalFor(in.stdout).Draw(in.stdout, append(draft.Documents("Wrote "+path), afterInit(path, draft.Project))...)
		}
		if _, err := in.stdout.Write(draft.YAML); err != nil {
			return err
		}
		return terminalFor(in.stderr).Draw(in.stderr, draft.Documents("Drafted "+configs.FileName)...)
	}
	return command
}

func (in *invocation) initReport(ctx context.Context, a *app.App, source, path string) error {
	report, err := a.DraftReport(ctx, source)
	if in.progress.clear(); err != nil {
		return err
	}
	if path == "-" {
		_, err := in.stdout.Write(report.Standalone())
		return err
	}
	if err := a.SaveReport(ctx, report, path); err != nil {
		return err
	}
	next := nextSteps(in.dir, suggestion{"noctua report " + report.Name, "see it"}, suggestion{"noctua report " + report.Name + " -o review.html", "with charts"})
	if path != "" {
		next.Subtitle = "Name that file under `include`. Then:"
	}
	return terminalFor(in.stdout).Draw(in.stdout, &grid.Document{Title: "Added report " + report.Name + " to " + cmp.Or(path, configs.FileName)}, next)
}

func afterInit(path string, project *configs.Project) *grid.Document {
	var suggestions []suggestion
	if len(project.Experiments.All()) > 0 {
		suggestions = append(suggestions, suggestion{"noctua scorecard", "see the experiments' results"})
	}
	for _, name := range project.Reports.Names() {
		suggestions = append(suggestions, suggestion{"noctua report " + name, "see the latest periods against earlier ones"})
	}
	next := nextSteps(filepath.Dir(path), append(suggestions, suggestion{"noctua check", "after you read and edit the guesses"})...)
	if name := filepath.Base(path); name != configs.FileName {
		next.Subtitle = "Rename " + name + " to " + configs.FileName + ", or copy from it into yours. Then:"
	}
	return next
}
