package scorecard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Layout says how much of a scorecard to lay out.
type Layout struct {
	// Segments is how many of each dimension's largest segments to show. At 0, all are.
	Segments int
	History  bool
	// Bayesian adds the chance to win and the expected loss, as a `prior` does.
	Bayesian bool
}

// significantDigits is the least that a mean or a difference shows, whatever the metric's format.
const significantDigits = 3

// Document lays the scorecard out.
func (s *Scorecard) Document(layout Layout) *grid.Document {
	d := &grid.Document{Title: s.Experiment, Subtitle: s.subtitle(), Lead: s.lead(), Notes: slices.Concat(s.Method, s.Notes), Data: s.data()}
	for _, variant := range s.Variants {
		own := slices.DeleteFunc(slices.Clone(s.Results), func(r Result) bool { return r.Variant != variant.Name })
		if len(own) == 0 {
			continue
		}
		t := tables{Scorecard: s, document: d, variant: variant.Name, bayesian: s.bayesian || layout.Bayesian}
		var overall []Result
		for cut := range runs(own, func(a, b Result) bool { return a.Dimension == b.Dimension }) {
			if cut[0].Dimension == nil {
				overall = cut
				t.addOverall(cut)
				t.addImpact(cut)
			} else {
				t.addSegments(cut, layout.Segments)
			}
		}
		if layout.History {
			t.addHistory(overall)
		}
		t.addCurves(overall)
	}
	return d
}

// runs yields the stretches of neighbours that belong together.
func runs(results []Result, together func(a, b Result) bool) func(func([]Result) bool) {
	return func(yield func([]Result) bool) {
		for start, end := range grid.Stretches(results, together) {
			if !yield(results[start:end]) {
				return
			}
		}
	}
}

func (s *Scorecard) subtitle() string {
	var parts []string
	if s.Description != "" {
		parts = append(parts, strings.TrimSpace(s.Description))
	}
	if s.AsOf != nil && *s.Start <= *s.AsOf {
		state := "running"
		if s.Final {
			state = "final"
		}
		parts = append(parts, calendar.Range{From: *s.Start, To: *s.AsOf}.String()+", "+state)
	}
	return strings.Join(parts, " · ")
}

// Ruling gives the decision alone, in words.
func (s *Scorecard) Ruling() grid.Line {
	words := map[Decision]string{Ship: "Ship", DoNotShip: "Do not ship", KeepRunning: "Keep running", Inconclusive: "Inconclusive", Invalid: "Invalid", Undecided: "No decision"}[s.Decision]
	if s.Winner != nil {
		words += " " + *s.Winner
	}
	return grid.Line{Text: words, Tone: map[Decision]grid.Tone{Ship: grid.Good, DoNotShip: grid.Bad, KeepRunning: grid.Caution, Inconclusive: grid.Caution, Invalid: grid.Bad, Undecided: grid.Bad}[s.Decision]}
}

// Headline gives the decision and its reason, in words.
func (s *Scorecard) Headline() grid.Line {
	line := s.Ruling()
	line.Text += ". " + s.Reason
	return line
}

func (s *Scorecard) lead() []grid.Line {
	lines := []grid.Line{s.Headline()}
	if len(s.Checks) == 0 {
		return lines
	}
	var sizes []string
	for _, variant := range s.Variants {
		sizes = append(sizes, variant.Name+" "+grid.Integer.Apply(float64(variant.Subjects)))
	}
	heading := "Subjects"
	if s.Subject != "" {
		heading += " (" + s.Subject + ")"
	}
	lines = append(lines, grid.Line{Text: heading + ": " + strings.Join(sizes, ", ")})
	passed := 0
	for _, check := range s.Checks {
		if check.Status == Pass {
			passed++
		} else {
			lines = append(lines, grid.Line{Text: check.Check + ": " + check.Message, Tone: check.Status.Tone()})
		}
	}
	summary := fmt.Sprintf("Passed: %d of %d health checks.", passed, len(s.Checks))
	if split := s.Checks[0]; split.Status == Pass {
		summary += " " + split.Message
	}
	lines = append(lines, grid.Line{Text: summary, Tone: grid.Good})
	return lines
}

// Tone returns the status's colour.
func (s Status) Tone() grid.Tone {
	return map[Status]grid.Tone{Pass: grid.Good, Warn: grid.Caution, Fail: grid.Bad}[s]
}
