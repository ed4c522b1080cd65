package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/noctua-metrics/noctua/assign"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
)

// maxIDs bounds the memory of a result, which is held whole.
const maxIDs = 1_000_000

func (in *invocation) assignCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "assign EXPERIMENT [ID…]",
		Short: "Show which variant each subject gets, and why",
		Example: `  noctua assign new_checkout 1041 1042
  noctua assign new_checkout --log data/exposures -o variants.csv < ids.txt
  noctua assign --export -o experiments.json      for the Go package's assign.Load`,
	}
	var request app.AssignRequest
	var asOf dateFlag
	flags := command.Flags()
	out := in.addOutputFlags(flags)
	_ = flags.MarkHidden("no-cache") // it exists, and nothing here is cached
	flags.Var(&asOf, "as-of", "assign as at the end of this day (default: now)")
	flags.StringVar(&request.LogDir, "log", "", "also write the exposures to this `folder`")
	export := flags.Bool("export", false, "print the definitions of the named experiments, or of all, as JSON")
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		request.AsOf = asOf.date
		switch {
		case *export && (flags.Changed("log") || asOf.date != nil || out.format != "" && out.format != "json"):
			return usagef("--export prints definitions as JSON, and takes no --log, --as-of or other --format")
		case *export:
			return out.exportAllocation(command.Context(), args)
		case len(args) == 0:
			return usagef("name an experiment, and then the ids to assign")
		case flags.Changed("log") && request.LogDir == "":
			return usagef("--log needs a folder")
		case request.LogDir != "" && asOf.date != nil:
			return usagef("--log records what happens now, so it does not go with --as-of")
		}
		request.Experiment = args[0]
		if request.IDs, err = idsOf(args[1:], command.InOrStdin()); err != nil {
			return err
		}
		result, err := app.Assign(in.dir, request, in.options)
		if err != nil {
			return err
		}
		return out.showDocument(command.Context(), result)
	}
	return command
}

func (o *output) exportAllocation(ctx context.Context, names []string) error {
	config, notes, err := app.ExportAllocation(o.dir, names)
	if err != nil {
		return err
	}
	o.printCaveats([]*grid.Document{{Notes: notes}})
	return o.write(ctx, func(w io.Writer) error { return render.JSON(w, config) })
}

// idsOf returns the arguments or, with none or a dash, the lines of standard input.
func idsOf(args []string, stdin io.Reader) ([]string, error) {
	if file, ok := stdin.(*os.File); ok && len(args) == 0 && term.IsTerminal(int(file.Fd())) {
		return nil, usagef("list the ids after the experiment, or give one on each line of standard input")
	}
	if len(args) == 0 || slices.Equal(args, []string{"-"}) {
		return readIDs(stdin)
	}
	for _, id := range args {
		if err := assign.CheckID(id); err != nil {
			return nil, usageError{err}
		}
	}
	return args, nil
}

func readIDs(r io.Reader) (ids []string, err error) {
	lines, number := bufio.NewScanner(r), 1
	for ; lines.Scan(); number++ {
		id := strings.TrimPrefix(lines.Text(), "\ufeff")
		if id == "" {
			continue
		}
		if err := assign.CheckID(id); err != nil {
			return nil, fmt.Errorf("standard input:%d: %w", number, err)
		}
		if ids = append(ids, id); len(ids) > maxIDs {
			return nil, fmt.Errorf("standard input has more than the limit of %s; give them in parts", grid.Plural(maxIDs, "id"))
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("standard input:%d: the line is longer than the limit of %d bytes; give one id on each line", number, assign.MaxTextBytes)
	case err != nil:
		return nil, fmt.Errorf("read standard input: %w", err)
	case len(ids) == 0:
		return nil, errors.New("there are no ids; list them after the experiment, or give one on each line of standard input")
	}
	return ids, nil
}
