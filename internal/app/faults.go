package app

import (
	"errors"
	"slices"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/metrics"
)

// Faults splits an error into its separate faults, each once: those in the definitions in the order
// of their lines, and then those in the data.
func Faults(err error) []string {
	var problems configs.Problems
	var others []string
	var walk func(error)
	walk = func(err error) {
		switch fault := err.(type) { //nolint:errorlint // a wrapped error is one message, and stays whole
		case nil:
		case interface{ Unwrap() []error }:
			for _, inner := range fault.Unwrap() {
				walk(inner)
			}
		case *configs.Problem:
			problems = append(problems, fault)
		default:
			message := err.Error()
			if advice := store.Advice(err); advice != "" {
				message += "\n    " + advice
			}
			if !errors.Is(err, metrics.ErrBroken) && !slices.Contains(others, message) {
				others = append(others, message)
			}
		}
	}
	walk(err)
	var faults []string
	for _, problem := range problems.Unwrap() {
		faults = append(faults, problem.Error())
	}
	if faults = append(faults, others...); len(faults) == 0 && err != nil {
		return []string{err.Error()}
	}
	return faults
}
