package reports

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
)

// section is one table of a report.
type section struct {
	configs.Section
	cuts       [][]configs.Text // the total's first
	measures   []*measure
	periods    []period
	ranges     []calendar.Range // the periods', and then their bases'
	segments   [][]metrics.Segment
	lines      []*line
	trends     []*trendTable
	hasTargets bool
}

// measure is a metric in a section, with a series for each cut.
type measure struct {
	metric, target *metrics.Metric
	series         []*metrics.Series
	// A target's series is nil, and the reason is given, where its source cannot be cut or filtered so.
	targets   []*metrics.Series
	noTargets []string
}

// period is a column of values, and the ranges that it is compared with.
type period struct {
	name  calendar.Period
	label string
	bases []base
}

type base struct {
	comparison calendar.Comparison
	index      int // among the section's ranges
}

// line is a row of the table: a cell for each period.
type line struct {
	*measure
	cut            int
	segment        metrics.Segment // nil for the rest of the cut
	values, wanted *metrics.Series
	cells          []Cell
}

func newSection(model *metrics.Model, defined configs.Section) (*section, error) {
	s := &section{Section: defined, cuts: append([][]configs.Text{nil}, defined.By...)}
	var faults []error
	for _, name := range defined.Metrics {
		m := &measure{}
		var err error
		if m.metric, err = model.Metric(name); err == nil && defined.CompareTarget.IsSet() {
			m.target, err = model.Target(m.metric)
			s.hasTargets = s.hasTargets || m.target != nil
		}
		if faults = append(faults, err); err == nil {
			s.measures = append(s.measures, m)
		}
	}
	return s, errors.Join(faults...)
}

// ask adds all that the section shows to the batch.
func (s *section) ask(batch *metrics.Batch, c calendar.Calendar, asOf calendar.Date) error {
	for _, name := range s.Periods {
		s.ranges = append(s.ranges, c.Range(name, asOf))
	}
	for i, name := range s.Periods {
		p := period{name: name, label: c.Label(name, s.ranges[i])}
		for _, comparison := range s.Compare {
			if comparison.Fits(name) {
				p.bases, s.ranges = append(p.bases, base{comparison, len(s.ranges)}), append(s.ranges, c.Base(name, s.ranges[i], comparison))
			}
		}
		s.periods = append(s.periods, p)
	}
	var faults []error
	for _, m := range s.measures {
		ranges := slices.Clone(s.ranges)
		for i, p := range s.periods {
			for _, b := range p.bases {
				ranges[b.index] = m.metric.Base(c, p.name, ranges[i], b.comparison)
			}
		}
		for _, cut := range s.cuts {
			series, err := batch.Add(metrics.Ask{Metric: m.metric, Where: s.Where, Cut: cut, Periods: ranges})
			m.series, faults = append(m.series, series), append(faults, err, s.askTarget(batch, m, cut))
		}
	}
	return errors.Join(append(faults, s.askTrends(batch, c, asOf))...)
}

func (s *section) askTarget(batch *metrics.Batch, m *measure, cut []configs.Text) error {
	var series *metrics.Series
	var why string
	var err error
	if m.target != nil {
		series, err = batch.Add(metrics.Ask{Metric: m.target, Where: s.Where, Cut: cut, Periods: s.ranges[:len(s.periods)]})
	}
	if unreachable, ok := errors.AsType[*metrics.UnreachableError](err); ok {
		series, err, why = nil, nil, fmt.Sprintf("There is no target here: %s cannot be cut by %s.", m.target.Name, cutName(cut))
		if unreachable.Filter {
			why = fmt.Sprintf("There is no target here: %s lacks what the report's `where` tests.", m.target.Name)
		}
	}
	m.targets, m.noTargets = append(m.targets, series), append(m.noTargets, why)
	return err
}

func cutName(cut []configs.Text) string { return strings.Join(configs.Values(cut), " × ") }

// chooseLines gives each cut's largest segments a line, and the rest one together.
func (s *section) chooseLines(rest *metrics.Batch) error {
	for cut := range s.cuts {
		s.segments = append(s.segments, s.rankedSegments(cut))
	}
	for _, m := range s.measures {
		for cut, segments := range s.segments {
			top := segments[:min(len(segments), s.Top)]
			for _, segment := range top {
				s.lines = append(s.lines, &line{measure: m, cut: cut, segment: segment, values: m.series[cut], wanted: m.targets[cut]})
			}
			if len(top) == len(segments) {
				continue
			}
			other := &line{measure: m, cut: cut}
			var err error
			if other.values, err = m.series[cut].Rest(top, rest); err == nil && m.targets[cut] != nil {
				other.wanted, err = m.targets[cut].Rest(top, rest)
			}
			if err != nil {
				return err
			}
			s.lines = append(s.lines, other)
		}
	}
	return nil
}

// rankedSegments orders a cut's segments by the first metric over the longest period, so that every
// metric lists them alike. A ratio ranks by its denominator, or the smallest segments would lead.
func (s *section) rankedSegments(cut int) []metrics.Segment {
	var all []*metrics.Series
	for _, m := range s.measures {
		if all = append(all, m.series[cut]); m.targets[cut] != nil {
			all = append(all, m.targets[cut])
		}
	}
	own := s.ranges[:len(s.periods)]
	longest := slices.Index(own, slices.MaxFunc(own, func(a, b calendar.Range) int { return a.Days() - b.Days() }))
	sound := slices.IndexFunc(s.measures, func(m *measure) bool { return m.series[cut].Faults == nil })
	if sound < 0 && cut > 0 {
		return nil
	} else if sound < 0 {
		return metrics.Segments(all...)
	}
	first := s.measures[sound].series[cut]
	shape, _ := first.Metric.Formula.Shape(len(first.Metric.Aggregates))

	segments := metrics.Segments(all...)
	grid.SortLargestFirst(segments, func(segment metrics.Segment) float64 {
		inputs := first.Inputs(segment, longest)
		if shape.Denominator != nil {
			return math.Abs(floats.Dot(shape.Denominator, inputs))
		}
		return math.Abs(first.Metric.Formula.Value(inputs))
	})
	return segments
}

func (s *section) filters() []string { return configs.Values(s.Where) }
