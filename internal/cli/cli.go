// Package cli is the command line: it parses a request, calls package app, and shows the result.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
)

// Exit codes.
const (
	exitOK          = 0
	exitFailure     = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// nowVariable names the environment variable that sets the clock, for replaying a past day.
const nowVariable = "NOCTUA_NOW"

// invocation is one run of the program.
type invocation struct {
	stdout, stderr io.Writer
	progress       *progress
	dir            string
	options        app.Options
	tls            tlsFiles
	sqlAddress     string
}

// usageError is a command line that makes no sense, whatever the project holds.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main gives this process to run, which is Run or a test's wrapping of it, and exits.
func Main(run func(ctx context.Context, args []string, stdout, stderr io.Writer) int) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal lets the work clean up after itself. A second ends the process at once.
	context.AfterFunc(ctx, stop)
	program, _ = os.Executable() // it can do without
	os.Exit(run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// Run carries out a command line and returns the exit code.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	in := &invocation{stdout: stdout, stderr: stderr, progress: newProgress(stderr)}
	in.options = app.Options{Now: time.Now(), Progress: in.progress.report}
	began := in.options.Now
	in.options.Clock = func() time.Time { return in.options.Now.Add(time.Since(began)) }
	in.setLog("text", "info")
	started := false
	root := in.rootCommand()
	root.PersistentPreRunE = func(*cobra.Command, []string) error {
		started = true
		engine.LimitHeap(in.options.Memory)
		return in.setClock()
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	command, err := root.ExecuteContextC(ctx)
	in.progress.clear()
	_, isUsage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitOK
	case ctx.Err() != nil:
		fmt.Fprintln(stderr, "interrupted")
		return exitInterrupted
	case isUsage || !started:
		in.printFaults(err)
		fmt.Fprintf(stderr, "See `%s --help`.\n", command.CommandPath())
		return exitUsage
	}
	in.printFaults(err)
	return exitFailure
}

func (in *invocation) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "noctua",
		Short: "Define each metric once; get experiment scorecards and executive reports from it",
		Example: `  noctua demo                 see it work on a sample project
  noctua init orders.csv      start a project from your own files`,
		SilenceErrors: true, SilenceUsage: true,
	}
	root.PersistentFlags().StringVarP(&in.dir, "directory", "C", ".", "work in this `folder`")
	root.PersistentFlags().Var(sizeFlag{&in.options.Memory}, "memory", "the most memory to use, such as 4GB; the default is what the machine or container has")
	root.AddCommand(
		in.demoCommand(), in.initCommand(), in.checkCommand(),
		in.metricsCommand(), in.queryCommand(), in.reportCommand(), in.anomaliesCommand(),
		in.scorecardCommand(), in.powerCommand(), in.aaCommand(), in.interactionsCommand(), in.assignCommand(),
		in.searchCommand(), in.importCommand(), in.fillCommand(),
		in.buildCommand(), in.runCommand(), in.runsCommand(), in.serveCommand(), in.tokenCommand(),
		in.schemaCommand(), in.versionCommand(),
	)
	return root
}

func (in *invocation) setClock() (err error) {
	if now := os.Getenv(nowVariable); now != "" {
		if in.options.Now, err = time.Parse(time.RFC3339, now); err != nil {
			return usagef("%s is %q; write a time like 2026-03-29T08:00:00Z", nowVariable, now)
		}
	}
	return nil
}

func (in *invocation) printFaults(err error) {
	faults := app.Faults(err)
	for _, fault := range faults {
		for line := range strings.SplitSeq(strings.TrimRight(fault, "\n"), "\n") {
			fmt.Fprintln(in.stderr, render.Printable(line))
		}
	}
	if len(faults) > 1 {
		fmt.Fprintln(in.stderr, grid.Plural(len(faults), "error"))
	}
}

// withApp runs a use case on the project in the working folder.
func (in *invocation) withApp(ctx context.Context, use func(*app.App) error) error {
	a, err := app.Open(ctx, in.dir, in.options)
	if err != nil {
		return err
	}
	defer a.Close()
	return use(a)
}

// pathOf reads a path from the folder that -C names.
func (in *invocation) pathOf(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(in.dir, path)
}
