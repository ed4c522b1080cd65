package metrics

import (
	"context"
	"slices"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
)

// isBounded reports whether an aggregate's coverage is worked out only around the days that are wanted.
// Any row with an interval may hold on those, and a plan is judged as a whole.
func (m *Model) isBounded(a Aggregate) bool {
	return m.Bounded && a.Source.Time.IsSet() && !a.IsDaily() && !a.IsTarget && a.Source.Grain == ""
}

// CoverageOver returns a coverage that is right for some days. Outside them it may end early, or begin late.
func (m *Model) CoverageOver(ctx context.Context, a Aggregate, days calendar.Range) (*Coverage, error) {
	if !m.isBounded(a) {
		return m.Coverage(ctx, a)
	}
	return m.coverageAround(ctx, a, days, days)
}

// Latest returns a coverage that is right about the last complete day.
func (m *Model) Latest(ctx context.Context, a Aggregate) (*Coverage, error) {
	today := calendar.Range{From: m.Today(), To: m.Today()}
	rows, err := m.CoverageOver(ctx, a.ofRows(m), today)
	if err != nil || !m.isBounded(a) || !a.Of.IsSet() {
		return rows, err
	}
	// A column is often filled only once its day is over.
	return m.coverageAround(ctx, a, today, calendar.Range{From: rows.Loaded.To, To: rows.Loaded.To})
}

// ofRows leaves out the column where it takes a coverage of its own.
func (a Aggregate) ofRows(m *Model) Aggregate {
	if m.isBounded(a) {
		a.Of = configs.Text{}
	}
	return a
}

// ends returns a coverage that is right about the first day, the last ones, or both.
func (m *Model) ends(ctx context.Context, a Aggregate, first, last bool) (*Coverage, error) {
	head, tail := calendar.Range{From: firstDate, To: firstDate}, calendar.Range{From: m.Today(), To: m.Today()}
	if !last {
		return m.CoverageOver(ctx, a.ofRows(m), head)
	}
	end, err := m.CoverageOver(ctx, a, tail)
	if err != nil || !first {
		return end, err
	}
	start, err := m.CoverageOver(ctx, a.ofRows(m), head)
	if err != nil {
		return nil, err
	}
	both := *end
	both.Loaded.From, both.Known.From = start.Loaded.From, start.Known.From
	return &both, nil
}

// coveragesOver returns a coverage for each of some ranges, which one statement can usually count.
func (m *Model) coveragesOver(ctx context.Context, a Aggregate, ranges []calendar.Range) ([]*Coverage, error) {
	if !m.isBounded(a) {
		whole, err := m.Coverage(ctx, a)
		return slices.Repeat([]*Coverage{whole}, len(ranges)), err
	}
	var runs []calendar.Range
	for _, run := range newTimeline(ranges).runs {
		if last := len(runs) - 1; last >= 0 && (run.From-runs[last].To < windowDays || len(runs) == maxRuns) {
			runs[last].To = run.To
		} else {
			runs = append(runs, run)
		}
	}
	if len(runs) > 1 {
		err := m.count(ctx, a.Source, func(c *counter) error {
			spans := slices.Clone(runs)
			for i, run := range runs {
				spans[i] = c.firstSpan(run)
			}
			return c.count(a.Of, spans...)
		})
		if err != nil {
			return nil, err
		}
	}
	coverages := make([]*Coverage, len(ranges))
	for i, days := range ranges {
		var err error
		run := runs[max(0, slices.IndexFunc(runs, func(run calendar.Range) bool { return run.To >= days.To }))]
		if coverages[i], err = m.CoverageOver(ctx, a, run); err != nil {
			return nil, err
		}
	}
	return coverages, nil
}

// coverageAround is right about the source's rows on some days, and about the aggregate's column on some of those.
func (m *Model) coverageAround(ctx context.Context, a Aggregate, days, filled calendar.Range) (*Coverage, error) {
	key := coverageKey{source: a.Source, of: a.Of.Value, everyDay: a.OverTime != "", bounded: true, days: days, filled: filled}
	return m.coverages.get(key, func() (coverage *Coverage, err error) {
		err = m.count(ctx, a.Source, func(c *counter) error {
			w, err := c.settle(a.Of, days)
			if err == nil && a.Of.IsSet() {
				w, err = c.settleColumn(a.Of, w, c.relevant(filled))
			}
			if err == nil && w.span != allDays {
				coverage = c.cover(w)
				coverage = coverage.ofColumn(a, c.of(a.Of.Value).within(w.span), m.Project.Calendar)
			}
			return err
		})
		if err != nil || coverage != nil {
			return coverage, err
		}
		return m.Coverage(ctx, a)
	})
}

// settleColumn widens a window until it has values of a column on both sides of the wanted days. Only
// all time can tell whether a column that has none there was ever filled as a rule.
func (c *counter) settleColumn(of configs.Text, w window, wanted calendar.Range) (_ window, err error) {
	for _, isWidened := range []bool{false, true} {
		withRows := c.cover(w).Days
		if w.span == allDays || len(withRows) == 0 {
			return w, nil
		}
		span := calendar.Range{From: withRows[0], To: withRows[len(withRows)-1]}
		filled := datesOf(c.of(of.Value).within(span))
		hasBlanks := len(within(filled, wanted)) < len(within(withRows, wanted))
		if len(filled) > 0 && filled[0] <= max(wanted.From, span.From) && filled[len(filled)-1] >= min(wanted.To, span.To) && (isWidened || !hasBlanks) &&
			w.knowsStart() && w.knowsEnd(c.source) {
			return w, nil
		}
		if isWidened {
			break
		}
		if w, err = c.widen(of, w); err != nil {
			return w, err
		}
	}
	return c.look(of, w.wanted, allDays)
}

// cover judges a window as if it were the whole source. Where it is cut off, it ends at steady rows.
func (c *counter) cover(w window) *Coverage {
	span := calendar.Range{From: firstDate, To: c.model.Today()}
	if !w.hasStart() {
		span.From = w.steady.From
	}
	if !w.hasEnd() {
		span.To = w.steady.To
	}
	rows := c.of("")
	days := append(rows.within(span), rows.within(calendar.Range{From: c.model.Today() + 1, To: lastDate})...)
	coverage := c.model.cover(c.source, days, c.clock.DatesOnly, span.To)
	coverage.Notes = append(coverage.Notes, c.undatedNotes()...)
	return coverage
}

// LastDay returns the last day with rows that is not after the given one.
func (m *Model) LastDay(ctx context.Context, source *configs.Source, through calendar.Date) (day calendar.Date, found bool, err error) {
	err = m.count(ctx, source, func(c *counter) (err error) {
		day, found, err = c.lastDay(through)
		return err
	})
	return day, found, err
}

// knownOrMore returns days that include all those for which a source has data.
func (m *Model) knownOrMore(ctx context.Context, source *configs.Source) (days calendar.Range, err error) {
	if a := (Aggregate{Source: source}); !m.isBounded(a) {
		coverage, err := m.Coverage(ctx, a)
		if err != nil {
			return days, err
		}
		return coverage.Known, nil
	}
	days.To = m.Today()
	err = m.count(ctx, source, func(c *counter) (err error) {
		if through := source.Complete.Through; through != nil {
			days.To = *through
		}
		days.From = days.To
		for step, found := calendar.Date(4*365), true; found && err == nil && step < 200*365; step *= 2 {
			days.From -= step
			_, found, err = c.probe(calendar.Range{From: firstDate, To: days.From - 1})
		}
		return err
	})
	return days, err
}
