package scorecard

import (
	"fmt"
	"math"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Limits on an experiment's length.
const (
	maxHistoryDays = 1100
	maxDays        = 36_600
)

// planDays settles the days that the scorecard covers. Without a start they begin with the first
// exposure. They end on the as-of day or the planned end, whichever is earlier; while an experiment
// runs, the as-of day defaults to the last with data.
func (a *analysis) planDays() error {
	start, end, today := a.definition.Start, a.definition.End, a.model.Today()
	timed := a.timedReads()
	if a.timed = len(timed) > 0; !a.timed {
		a.main.final = true
		if start != nil || end != nil || a.AsOf != nil {
			a.notes = append(a.notes, "No source of this experiment has a `time`, so every row counts, whatever the dates.")
		}
		return nil
	}

	horizon := today
	if a.AsOf != nil {
		horizon = *a.AsOf
	}
	days := calendar.Range{To: horizon}
	if end != nil && *end <= horizon {
		days.To, a.main.final = *end, *end < today
	}
	if a.upcoming = start != nil && *start > horizon; a.upcoming {
		a.main.Days = days
		return nil
	}
	if open := a.AsOf == nil && !a.main.final; start == nil || open {
		data, err := a.extent(timed, horizon)
		if err != nil {
			return err
		}
		if days.From = min(data.From, days.To); open {
			days.To = min(days.To, data.To)
		}
	}
	if start != nil {
		days = calendar.Range{From: *start, To: max(days.To, *start)}
	}
	if days.Days() > maxDays {
		return a.problem(fmt.Sprintf("it would run from %s, more than %d days", days, maxDays), "set `start` and `end`")
	}
	a.main.Days = days
	for _, r := range timed {
		complete := r.rows.Source().Complete
		if through := a.model.CompleteThrough(r.rows.Source(), days.To, true); through < days.To && (complete.Through != nil || complete.Lag != nil && through < today-1) {
			a.main.final = false
			a.unloaded = grid.AppendNew(a.unloaded, fmt.Sprintf("%s is complete only through %s, so the later days may lack rows.", r.source.Name, through))
		}
	}
	if a.log.clock == nil {
		a.notes = append(a.notes, fmt.Sprintf("%s has no `time`, so every subject's events count from %s.", a.log.source.Name, days.From))
	}
	return nil
}

// timedReads returns the log and the metrics' sources, where they have a time.
func (a *analysis) timedReads() []*read {
	var timed []*read
	for _, feed := range append(a.eventFeeds(), a.main.Log.Feed) {
		if r := a.readOf(feed); r.clock != nil {
			timed = append(timed, r)
		}
	}
	return timed
}

// extent returns the days from the first exposure to the last row of any source, up to the horizon.
func (a *analysis) extent(timed []*read, horizon calendar.Date) (data calendar.Range, err error) {
	found := false
	if a.log.clock != nil { // it comes last
		timed = timed[:len(timed)-1]
		if data, found, err = a.log.extent(a.main.Log.Experiment, a.main.Log.Key, horizon); err != nil {
			return data, err
		}
	}
	hasStart := found || a.definition.Start != nil
	if !found {
		data = calendar.Range{From: horizon, To: math.MinInt32}
	}
	for _, r := range timed {
		var ok bool
		extent := data
		if hasStart {
			extent.To, ok, err = r.lastDay(horizon)
		} else {
			extent, ok, err = r.extent("", "", horizon)
		}
		if err != nil {
			return data, err
		}
		if ok {
			data, found = data.Covering(extent), true
		}
	}
	if !found {
		data.To = horizon
	}
	return data, nil
}
