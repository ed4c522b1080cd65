package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/noctua-metrics/noctua/internal/cache"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
	"github.com/noctua-metrics/noctua/metrics"
)

// output is where a result goes, and in which format.
type output struct {
	*invocation
	format, path string
}

func (in *invocation) addOutputFlags(flags *pflag.FlagSet) *output {
	o := &output{invocation: in}
	flags.Var(choiceFlag{&o.format, []string{"table", "json", "csv", "markdown", "html", "xlsx"}}, "format", "the format (default: from the ending of -o, or table)")
	flags.StringVarP(&o.path, "output", "o", "", "write to this `file`")
	flags.BoolVar(&in.options.NoCache, "no-cache", false, "read every file anew, and no rollup")
	return o
}

func (o *output) chosenFormat() string {
	return cmp.Or(o.format, render.FormatOf(o.path), "table")
}

// write hands draw the destination. A file appears whole or not at all.
func (o *output) write(ctx context.Context, draw func(io.Writer) error) error {
	o.progress.clear()
	if o.path == "" || o.path == "-" {
		return draw(o.stdout)
	}
	return cache.WriteFile(ctx, o.path, 0o666, draw)
}

// writeSQL writes a script, which is no workbook or page.
func (o *output) writeSQL(ctx context.Context, sql string) error {
	if format := o.chosenFormat(); format == "xlsx" || format == "html" {
		return usagef("--explain gives SQL, which cannot be written as %s", format)
	}
	return o.write(ctx, func(w io.Writer) error {
		_, err := io.WriteString(w, sql)
		return err
	})
}

// show writes a result: its JSON, or its layout in one of the other formats.
func (o *output) show(ctx context.Context, result any, layout func() []*grid.Document) error {
	return o.write(ctx, func(w io.Writer) error {
		if o.chosenFormat() == "json" {
			return render.JSON(w, result)
		}
		documents := layout()
		switch o.chosenFormat() {
		case "table":
			return terminalFor(w).Draw(w, documents...)
		case "csv":
			o.printCaveats(documents)
		case "xlsx":
			if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
				return usagef("a workbook cannot be shown in a terminal; name a file with -o, such as -o results.xlsx")
			}
		}
		return render.Draw(w, o.chosenFormat(), documents...)
	})
}

// showWith is show for a result that may lack something, which fails the command. It then replaces no file.
func (o *output) showWith(ctx context.Context, failures metrics.Failures, result any, layout func() []*grid.Document) error {
	if info, err := os.Stat(o.path); len(failures) > 0 && err == nil && info.Mode().IsRegular() {
		return errors.Join(failures.Err(), fmt.Errorf("%s was left as it is, since the result is incomplete; name a new file to have the rest", o.path))
	}
	if err := o.show(ctx, result, layout); err != nil {
		return err
	}
	return failures.Err()
}

// printCaveats shows what a flat table has no place for.
func (o *output) printCaveats(documents []*grid.Document) {
	for _, d := range documents {
		caveats := &grid.Document{Notes: d.Notes}
		for _, line := range d.Lead {
			if line.Tone == grid.Bad || line.Tone == grid.Caution {
				caveats.Lead = append(caveats.Lead, line)
			}
		}
		_ = terminalFor(o.stderr).Draw(o.stderr, caveats) // there is nowhere left to report it
	}
}

// terminalWidth returns the width of the terminal that w is, if it is one.
func terminalWidth(w io.Writer) (int, bool) {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return width, err == nil
}

func terminalFor(w io.Writer) render.Terminal {
	width, isTerminal := terminalWidth(w)
	return render.Terminal{Colour: isTerminal && os.Getenv("NO_COLOR") == "", Width: width}
}

// documented is a result with one layout.
type documented interface{ Document() *grid.Document }

func (o *output) showDocument(ctx context.Context, result documented) error {
	return o.show(ctx, result, func() []*grid.Document { return []*grid.Document{result.Document()} })
}

// showStatements writes each source's SQL under a comment that says what it is for.
func (o *output) showStatements(ctx context.Context, statements []metrics.Statement, err error) error {
	if err != nil {
		return err
	}
	if o.chosenFormat() == "json" {
		return o.show(ctx, map[string]any{"statements": statements}, nil)
	}
	var script strings.Builder
	for _, s := range statements {
		comment := fmt.Sprintf("-- Source %s, for %s. Joins: %s.", s.Source, strings.Join(s.Totals, ", "), cmp.Or(strings.Join(s.Joins, ", "), "none"))
		comment = render.Printable(comment)
		for _, line := range s.Routing {
			comment += "\n-- " + render.Printable(line)
		}
		fmt.Fprintf(&script, "%s\n%s;\n\n", comment, s.SQL)
	}
	return o.writeSQL(ctx, cmp.Or(script.String(), "-- No source has data for the range, so none is read.\n"))
}
