package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/catalog"
)

func (in *invocation) searchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "search TEXT",
		Short: "Find metrics, tables, dashboards and people in the catalog",
		Long:  "Find things in the catalog. The filters are kind, owner, tag, column, database, platform, schema, cluster, origin and is.",
		Example: `  noctua search bookings
  noctua search 'book*' kind:table owner:ana
  noctua search '"lifetime value"' is:certified`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := command.Flags()
	out := in.addOutputFlags(flags)
	_ = flags.MarkHidden("no-cache") // it exists
	kind := flags.String("kind", "", "list only this `kind`, such as table")
	limit := flags.Int("limit", 20, "list the best `N`")
	command.RunE = func(command *cobra.Command, args []string) error {
		if *limit < 1 || *limit > catalog.MaxLimit {
			return usagef("--limit must be from 1 to %d", catalog.MaxLimit)
		}
		return in.withApp(command.Context(), func(a *app.App) error {
			found, err := a.Search(command.Context(), catalog.Query{Text: strings.Join(args, " "), Kind: catalog.Kind(*kind), Page: catalog.Page{Limit: *limit}})
			if err != nil {
				return err
			}
			return out.showDocument(command.Context(), found)
		})
	}
	return command
}
