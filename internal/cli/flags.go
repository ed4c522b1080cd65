package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
)

// dateFlag is a date that may be absent.
type dateFlag struct{ date *calendar.Date }

func (f *dateFlag) Type() string { return "date" }

func (f *dateFlag) String() string {
	if f.date == nil {
		return ""
	}
	return f.date.String()
}

func (f *dateFlag) Set(text string) error {
	date, err := calendar.ParseDate(text)
	f.date = &date
	return err
}

// choiceFlag is one of a few words.
type choiceFlag struct {
	value   *string
	choices []string
}

func (f choiceFlag) Type() string   { return strings.Join(f.choices, "|") }
func (f choiceFlag) String() string { return *f.value }

func (f choiceFlag) Set(text string) error {
	if *f.value = strings.ToLower(text); !slices.Contains(f.choices, *f.value) {
		return fmt.Errorf("choose from %s", strings.Join(f.choices, " "))
	}
	return nil
}

// sizeFlag is an amount of memory.
type sizeFlag struct{ bytes *int64 }

func (f sizeFlag) Type() string { return "size" }

func (f sizeFlag) String() string {
	if *f.bytes == 0 {
		return ""
	}
	return humanize.Bytes(uint64(*f.bytes))
}

func (f sizeFlag) Set(text string) error {
	const least, most = 100e6, 1 << 50
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes < least || bytes > most {
		return errors.New("write a size of at least 100MB, such as 4GB")
	}
	*f.bytes = int64(bytes)
	return nil
}

// listFlag is names or expressions with commas between them. The flag can be repeated.
type listFlag struct{ items *[]string }

func (f listFlag) Type() string   { return "list" }
func (f listFlag) String() string { return strings.Join(*f.items, ",") }

func (f listFlag) Set(text string) error {
	*f.items = append(*f.items, splitList(text)...)
	return nil
}

// listed reads arguments that may each be a list.
func listed(args []string) []string { return splitList(strings.Join(args, ",")) }

// splitList cuts at the commas that stand outside brackets and double quotes.
func splitList(text string) []string {
	var items []string
	start, depth, quoted := 0, 0, false
	add := func(end int) {
		if item := strings.TrimSpace(text[start:end]); item != "" {
			items = append(items, item)
		}
		start = end + 1
	}
	for i, r := range text {
		switch {
		case r == '"':
			quoted = !quoted
		case quoted:
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == ',' && depth <= 0:
			add(i)
		}
	}
	add(len(text))
	return items
}

func addReadingFlags(flags *pflag.FlagSet, reading *app.Reading) {
	flags.StringVar(&reading.Encoding, "encoding", "", "the text's `encoding`, such as windows-1252 (default UTF-8)")
	flags.Var(choiceFlag{&reading.DateOrder, []string{"mdy", "dmy"}}, "date-order", "how to read 01/02/2026")
	flags.Var(choiceFlag{&reading.Decimal, []string{".", ","}}, "decimal", "the decimal mark")
	flags.StringVar(&reading.Sheet, "sheet", "", "the workbook's `sheet` to read")
}

// deliverFlags ask for a result to be published too.
type deliverFlags struct{ deliver, force bool }

func addDeliverFlags(flags *pflag.FlagSet) *deliverFlags {
	f := &deliverFlags{}
	flags.BoolVar(&f.deliver, "deliver", false, "also publish it to its destinations now")
	flags.BoolVar(&f.force, "force", false, "with --deliver: replace a later day's, or go despite failed checks")
	return f
}

func (f *deliverFlags) validate(explain bool) error {
	switch {
	case f.force && !f.deliver:
		return usagef("--force goes with --deliver")
	case f.deliver && explain:
		return usagef("--explain works nothing out, so there is nothing to deliver")
	}
	return nil
}
