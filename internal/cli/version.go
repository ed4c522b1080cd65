package cli

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/engine/duckdb"
	"github.com/noctua-metrics/noctua/internal/store"
)

// version is the first heading of the changelog.
const version = "0.1.0"

// commit returns what Go noted of the repository that it built from, if it had one.
func commit() (text string) {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range build.Settings {
			switch {
			case setting.Key == "vcs.revision":
				text += fmt.Sprintf(", commit %.12s", setting.Value)
			case setting.Key == "vcs.modified" && setting.Value == "true":
				text += " with changes"
			}
		}
	}
	return text
}

func (in *invocation) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Show which Noctua this is",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Fprintf(in.stdout, "noctua %s%s\n%s %s/%s, DuckDB %s, state format %d\n",
				version, commit(), runtime.Version(), runtime.GOOS, runtime.GOARCH, duckdb.Version(), store.Format())
			return err
		},
	}
}
