package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/catalog/ingest"
)

func (in *invocation) importCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "import [KIND PATH]",
		Short: "Read another tool's files into the catalog",
		Long:  "Read a file or a folder into the catalog. KIND is dbt, openlineage, superset, querylog, posts or csv.\nWith neither, read the project, its warehouse and all of its `imports` now.",
		Example: `  noctua import dbt target/
  noctua import superset export.zip --url https://superset.example.com
  noctua import --list`,
	}
	var request ingest.Request
	flags, out := command.Flags(), in.addOutputFlags(command.Flags())
	_ = flags.MarkHidden("no-cache") // it exists
	flags.StringVar(&request.Name, "name", "", "tells this import from others of its kind; it replaces the last of that `name`")
	flags.StringVar(&request.CatalogFile, "catalog", "", "dbt's catalog.json, where that `file` is not beside the manifest")
	flags.StringVar(&request.URL, "url", "", "the `address` of Superset or of the published posts, for links")
	flags.StringVar(&request.Home.Platform, "platform", "", "the `system` that holds the tables, such as trino, in place of what the files say")
	flags.StringVar(&request.Home.Database, "database", "", "the database or catalog of tables whose `name` has none")
	flags.StringVar(&request.Home.Schema, "schema", "", "the schema of tables whose `name` has none")
	flags.BoolVar(&request.Force, "force", false, "go on even if that removes much of what the last import had")
	lists := flags.Bool("list", false, "import nothing, and list where the catalog has been filled from")
	forgotten := flags.String("forget", "", "remove all that came from this `origin`")
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		switch {
		case len(args) > 0 && !slices.Contains(configs.ImportKinds, args[0]):
			return usagef("unknown kind of import %q; %s", args[0], configs.Suggest(args[0], "kinds", configs.ImportKinds))
		case len(args) == 3 && args[0] == "dbt" && request.CatalogFile == "":
			request.CatalogFile = args[2]
		case len(args) != 0 && len(args) != 2:
			return usagef("name one file or folder: noctua import %s PATH", args[0])
		case len(args) == 0 && request != ingest.Request{Force: request.Force}:
			return usagef("those flags are for one import; give its KIND and PATH")
		}
		switch {
		case (*lists || *forgotten != "") && len(args) > 0, *lists && *forgotten != "":
			return usagef("--list and --forget each stand alone")
		case request.CatalogFile != "" && args[0] != "dbt":
			return usagef("--catalog is only for dbt")
		case request.URL != "" && !configs.IsWebAddress(request.URL):
			return usagef("--url is %q; write one like https://superset.example.com", request.URL)
		}
		return in.withApp(ctx, func(a *app.App) (err error) {
			var imported app.Imported
			switch {
			case *lists:
				origins, err := a.Origins(ctx)
				if err != nil {
					return err
				}
				return out.showDocument(ctx, origins)
			case *forgotten != "":
				imported, err = a.ForgetOrigin(ctx, *forgotten)
			case len(args) == 0:
				imported, err = a.ImportAll(ctx, request.Force)
			default:
				request.Kind, request.Path, request.CatalogFile = args[0], in.pathOf(args[1]), in.pathOf(request.CatalogFile)
				imported, err = a.Import(ctx, request)
			}
			if len(imported.Imports) == 0 || ctx.Err() != nil {
				return err
			}
			return errors.Join(err, out.showDocument(ctx, imported))
		})
	}
	return command
}
