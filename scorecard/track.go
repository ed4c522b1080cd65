package scorecard

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/scorecard/plan"
	"github.com/noctua-metrics/noctua/stats"
)

// track is the metrics of an experiment that are run as one experiment of the plan.
type track struct {
	*plan.Experiment
	trackKey
	groups [][]int // of columns whose co-moments are needed
	// awaited are the rows that must have loaded before a window can close.
	awaited  []metrics.Aggregate
	balances []balance

	// closes is the day by whose end the last window is over, where the experiment has an end.
	closes calendar.Date
	final  bool
	result *plan.Result
	sizes  []float64 // the subjects on each day of the history, once they are needed
}

// trackKey is what keeps metrics apart: the windows that they wait for, and work that would slow the others.
type trackKey struct {
	within, delay time.Duration
	restated      bool // by caps or balances
	curve         bool // by days since exposure
}

// balance is the days on which a source has a snapshot. The list is filled in once the days are known.
type balance struct {
	of   metrics.Aggregate
	days *[]calendar.Date
}

func (a *analysis) track(key trackKey) *track {
	if i := slices.IndexFunc(a.tracks, func(t *track) bool { return t.trackKey == key }); i >= 0 {
		return a.tracks[i]
	}
	name := a.definition.Name
	for _, part := range []struct {
		applies bool
		words   string
	}{
		{key.within > 0, " within " + length(key.within)}, {key.delay > 0, " converting in " + length(key.delay)},
		{key.restated, " with caps or balances"}, {key.curve, " since exposure"},
	} {
		if part.applies {
			name += part.words
		}
	}
	t := &track{Experiment: &plan.Experiment{Name: name}, trackKey: key}
	a.tracks = append(a.tracks, t)
	return t
}

// length writes a duration as definitions do.
func length(d time.Duration) string {
	switch {
	case d%plan.Day == 0:
		return fmt.Sprintf("%dd", d/plan.Day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dm", d/time.Minute)
}

// addColumn returns a column's index in the track. Metrics that total the same rows share one.
func (t *track) addColumn(column plan.Column) int {
	same := slices.IndexFunc(t.Columns, func(c plan.Column) bool {
		c.Name = column.Name
		return c == column
	})
	if same >= 0 {
		return same
	}
	if slices.ContainsFunc(t.Columns, func(c plan.Column) bool { return strings.EqualFold(c.Name, column.Name) }) {
		column.Name = fmt.Sprintf("%s#%d", column.Name, len(t.Columns))
	}
	t.Columns = append(t.Columns, column)
	return len(t.Columns) - 1
}

func (t *track) snapshots(of metrics.Aggregate) *[]calendar.Date {
	i := slices.IndexFunc(t.balances, func(b balance) bool { return b.of.Source == of.Source && b.of.Of.Value == of.Of.Value })
	if i < 0 {
		i, t.balances = len(t.balances), append(t.balances, balance{of, new([]calendar.Date)})
	}
	return t.balances[i].days
}

// maxEarlyDays is how long before the start an exposure can be and still have a pre-period.
const maxEarlyDays = 366

// planTracks gives every track the main one's subjects, and its own days.
func (a *analysis) planTracks() error {
	main := a.main
	if a.upcoming {
		return nil
	}
	if err := a.planSplits(); err != nil {
		return err
	}
	firstExposure, err := a.firstExposure()
	if err != nil {
		return err
	}
	for _, t := range a.tracks {
		t.Subject, t.Log, t.Variants, t.Control, t.Activation = main.Subject, main.Log, main.Variants, main.Control, main.Activation
		t.Strata, t.Splits, t.Days, t.Cuts = main.Strata, main.Splits, main.Days, slices.Clip(main.Cuts)
		if t.curve {
			t.Cuts = []plan.Cut{{Name: "days since exposure", Kind: plan.SinceEntry}}
		}
		t.Shape = stats.NewShape(len(t.Columns), t.groups...)
		t.Earliest = t.Days.From
		for _, c := range t.Columns {
			if c.Window.Precedes() && a.readOf(c.Feed).clock != nil {
				zone := a.model.Project.Timezone
				t.Earliest = min(t.Earliest, calendar.DateOf(firstExposure.Start(zone).Add(-c.Window.Before-c.Window.Delay), zone))
			}
		}
		if err := a.planClosing(t); err != nil {
			return err
		}
		for _, b := range t.balances {
			days := calendar.Range{From: t.Earliest, To: t.Span().To}
			coverage, err := a.model.CoverageOver(a.ctx, b.of, days)
			if err != nil {
				return err
			}
			*b.days = coverage.DaysWithRows(days)
		}
	}
	history := a.timed && a.days().Days() <= maxHistoryDays
	if a.timed && !history {
		a.notes = append(a.notes, fmt.Sprintf("There is no day-by-day history beyond %d days; set `start` and `end` to get one.", maxHistoryDays))
	}
	for _, t := range a.tracks {
		t.History, t.SizesOnly = history && !t.curve, a.NoHistory
	}
	return nil
}

// days returns those that the scorecard covers, which run past the experiment's end while windows close.
func (a *analysis) days() calendar.Range {
	days := a.main.Days
	for _, t := range a.tracks {
		days.To = max(days.To, t.Complete)
	}
	return days
}

// firstExposure returns the day of the earliest exposure, which may be before the start.
func (a *analysis) firstExposure() (calendar.Date, error) {
	start := a.main.Days.From
	if a.trial != nil || a.log.clock == nil || a.definition.Start == nil {
		return start, nil
	}
	if first, known := a.log.knownStart(a.main.Log, start-1); known {
		return max(first, start-maxEarlyDays), nil
	}
	early, found, err := a.log.extent(a.main.Log.Experiment, a.main.Log.Key, a.lastStart-1)
	if !found {
		return start, err
	}
	return max(min(early.From, start), start-maxEarlyDays), nil
}

func (a *analysis) planSplits() error {
	zone, days := a.model.Project.Timezone, a.main.Days
	for _, split := range a.definition.Splits {
		switch {
		case a.log.clock == nil:
			return a.problem(fmt.Sprintf("it has `splits`, but source %q has no `time` to tell their periods apart", a.log.source.Name), "give that source a `time`")
		case a.log.clock.DatesOnly && !split.From.Equal(calendar.DateOf(split.From, zone).Start(zone)):
			return a.problem(fmt.Sprintf("a split begins within a day, but source %q has only dates", a.log.source.Name), "give the split a date, or the log its times")
		case split.From.After(days.From.Start(zone)) && split.From.Before((days.To + 1).Start(zone)):
			a.main.Splits = append(a.main.Splits, split.From.UnixMicro())
		}
	}
	return nil
}

// planClosing settles by when a track's windows can have closed: the earliest of the as-of day, its
// sources' last complete day, and the day on which the last window ends.
func (a *analysis) planClosing(t *track) error {
	end := a.definition.End
	if t.Complete, t.final = t.Days.To, a.main.final; end != nil {
		t.closes = a.lastWindowEnds(t, *end)
	}
	if t.within == 0 && t.delay == 0 {
		return nil
	}
	t.Complete = a.model.Today() - 1
	if a.AsOf != nil {
		t.Complete = min(t.Complete, *a.AsOf)
	}
	if end != nil {
		t.Complete = min(t.Complete, t.closes)
	}
	// The latest day is seldom complete, so only a source that is further behind is worth a word.
	expected := min(t.Complete, a.model.Today()-2)
	if !a.main.final {
		expected = min(expected, t.Days.To-1)
	}
	for _, rows := range t.awaited {
		rows.Of.Value = ""
		coverage, err := a.model.Latest(a.ctx, rows)
		if err != nil {
			return err
		}
		loaded := max(coverage.Loaded.To, t.Days.From-1)
		if t.Complete = min(t.Complete, loaded); loaded < expected {
			a.unloaded = grid.AppendNew(a.unloaded, fmt.Sprintf("%s is complete only through %s, so later windows are taken as still open; if it has no more rows to come, %s.", rows.Source.Name, loaded, sayComplete))
		}
	}
	t.Complete = max(t.Complete, t.Days.From-1)
	t.final = t.final && t.Complete == t.closes
	return nil
}

func (a *analysis) lastWindowEnds(t *track, end calendar.Date) calendar.Date {
	zone := a.model.Project.Timezone
	dayStart, dayEnd := end.Start(zone).UnixMicro(), (end+1).Start(zone).UnixMicro()-1
	lastEntry := dayEnd
	if a.log.byDay() && t.Activation == nil {
		lastEntry = dayStart
	}
	afterEntry, afterDayStart := t.Closes()
	last := max(lastEntry+afterEntry, dayStart+afterDayStart)
	for _, c := range t.Inputs() {
		if c.ByDay() {
			last = max(last, dayStart+c.Lag())
		} else {
			last = max(last, dayEnd+c.Lag())
		}
	}
	return calendar.DateOf(time.UnixMicro(last), zone)
}
