package metrics

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Failure is a source that failed, and what a result lacks for it.
type Failure struct {
	Source string `json:"source"`
	Error  string `json:"error"`
	// Missing names metrics, or cuts of them, or experiments.
	Missing []string `json:"missing"`

	fault *engine.Fault
}

// Failures are empty for a whole result.
type Failures []Failure

// Add records that something is missing for each of the faults.
func (f *Failures) Add(missing string, faults ...*engine.Fault) {
	for _, fault := range faults {
		cause := Cause(fault)
		at := slices.IndexFunc(*f, func(have Failure) bool { return have.Source == fault.Source && have.Error == cause })
		if at < 0 {
			at, *f = len(*f), append(*f, Failure{Source: fault.Source, Error: cause, fault: fault})
		}
		(*f)[at].Missing = grid.AppendNew((*f)[at].Missing, missing)
	}
}

// Merge adds another result's failures.
func (f *Failures) Merge(others Failures) {
	for _, other := range others {
		for _, missing := range other.Missing {
			f.Add(missing, other.fault)
		}
	}
}

// Err returns the faults, or nil for a whole result.
func (f Failures) Err() error {
	var faults []error
	for _, failure := range f {
		faults = append(faults, failure.fault)
	}
	return errors.Join(faults...)
}

// Notes says in words what is missing, and why.
func (f Failures) Notes() (notes []string) {
	const named = 8
	for _, failure := range f {
		missing := strings.Join(failure.Missing[:min(len(failure.Missing), named)], ", ")
		if more := len(failure.Missing) - named; more > 0 {
			missing += fmt.Sprintf(" and %d more", more)
		}
		notes = append(notes, fmt.Sprintf("Missing: %s. %s", missing, FaultNote(failure.fault)))
	}
	return notes
}

// Lead is the warning above a result that is not whole.
func (f Failures) Lead() []grid.Line {
	if len(f) == 0 {
		return nil
	}
	return []grid.Line{{Text: "Incomplete: what needs " + strings.Join(f.Sources(), " or ") + " is missing, as the notes say.", Tone: grid.Bad}}
}

// Sources names each source that failed once.
func (f Failures) Sources() (names []string) {
	for _, failure := range f {
		names = grid.AppendNew(names, failure.Source)
	}
	return names
}

// Cause words an error on one line.
func Cause(err error) string {
	if problem, ok := errors.AsType[*configs.Problem](err); ok {
		message, _, _ := strings.Cut(problem.Error(), "\n")
		return strings.TrimSuffix(message+"; "+strings.Join(strings.Fields(problem.Hint), " "), "; ")
	}
	return strings.ReplaceAll(strings.ReplaceAll(err.Error(), "\n    ", "; "), "\n", "; ")
}

// FaultNote is the note on a number that is missing for the faults.
func FaultNote(faults ...*engine.Fault) string {
	var notes []string
	for _, fault := range faults {
		notes = grid.AppendNew(notes, fmt.Sprintf("Source %s failed: %s.", fault.Source, strings.TrimRight(Cause(fault), ".?")))
	}
	return strings.Join(notes, " ")
}

// SourceFaults returns the faults that an error is made of, and none if any part of it is no source's.
func SourceFaults(err error) []*engine.Fault {
	switch err := err.(type) { //nolint:errorlint // every part has to be looked at
	case *engine.Fault:
		return []*engine.Fault{err}
	case interface{ Unwrap() []error }:
		var all []*engine.Fault
		for _, part := range err.Unwrap() {
			faults := SourceFaults(part)
			if faults == nil {
				return nil
			}
			all = append(all, faults...)
		}
		return all
	}
	return nil
}

// Sparing returns a model whose results leave out what a failing source is needed for, and list it in their
// Failures. Any other gives a whole result or an error.
func (m *Model) Sparing() *Model {
	sparing := *m
	sparing.sparing = true
	return &sparing
}

// Retry does work and, for as long as it ends on a new fault of a source, does it again with that source
// failing from the start. One statement reads for many metrics, and only so are the others rid of it.
func Retry[T any](m *Model, work func(*Model) (T, error)) (T, error) {
	for attempt := *m; ; {
		result, err := work(&attempt)
		known := len(attempt.failed)
		for _, fault := range SourceFaults(err) {
			if !slices.ContainsFunc(attempt.failed, func(f *engine.Fault) bool {
				return f.Source == fault.Source && (f.Column == "" || f.Column == fault.Column)
			}) {
				attempt.failed = append(slices.Clip(attempt.failed), fault)
			}
		}
		if len(attempt.failed) == known {
			return result, err
		}
	}
}

// Spared returns the faults behind an error if the work is to go on without what met it, and otherwise none.
func (m *Model) Spared(err error) []*engine.Fault {
	if !m.sparing {
		return nil
	}
	return SourceFaults(err)
}

// withoutFailed refuses a source, or those of its columns, that failed in an earlier attempt.
func (m *Model) withoutFailed(source *configs.Source, table *engine.Table) (*engine.Table, error) {
	for _, fault := range m.failed {
		switch {
		case fault.Source != source.Name:
		case fault.Column == "":
			return nil, fault
		default:
			table = table.Without(fault)
		}
	}
	return table, nil
}

// Readable parts the metrics into those whose days can be told, and those that are spared for a source that fails.
func (m *Model) Readable(ctx context.Context, metrics []*Metric) (readable, failed []*Metric) {
	if !m.sparing {
		return metrics, nil
	}
	m.Expect(metrics)
	for _, metric := range metrics {
		if _, err := m.Coverages(ctx, []*Metric{metric}); SourceFaults(err) != nil {
			failed = append(failed, metric)
		} else {
			readable = append(readable, metric)
		}
	}
	return readable, failed
}
