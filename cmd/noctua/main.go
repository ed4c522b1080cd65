// Noctua turns metrics that are defined once, in YAML, into experiment scorecards and executive reports.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/noctua-metrics/noctua/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets the work clean up after itself. A second ends the process at once.
	context.AfterFunc(ctx, stop)
	cli.Program, _ = os.Executable() // it can do without
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
