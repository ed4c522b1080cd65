package scorecard

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// read is a run's one read of a source. Its plan.Source is filled in last, when every experiment
// has asked for what it needs.
type read struct {
	*planner
	rows   *metrics.Rows
	source *plan.Source
	clock  *engine.Clock // nil where the source has no time, or only describes subjects

	daily *metrics.Coverage // where rows are repeated for each day on which they hold

	undated []string                                // notes
	links   int                                     // how many are joined to it
	extents map[extentKey]map[string]calendar.Range // by the group's value
}

type readKey struct {
	source *configs.Source
	daily  bool
}

type extentKey struct {
	group   string
	through calendar.Date
}

func (p *planner) read(of metrics.Aggregate) (*read, error) {
	key := readKey{of.Source, of.IsDaily() && of.Agg != ""}
	if p.reads[key] != nil {
		return p.reads[key], nil
	}
	r := &read{planner: p, source: &plan.Source{Name: of.Source.Name}, extents: map[extentKey]map[string]calendar.Range{}}
	var err error
	if !key.daily {
		r.rows, err = p.model.Rows(p.ctx, of.Source)
	} else if r.rows, err = p.model.RowsOf(p.ctx, of); err == nil {
		r.daily, err = p.model.Coverage(p.ctx, of)
	}
	if err != nil {
		return nil, err
	}
	p.reads[key] = r
	return r, nil
}

func (r *read) needClock() error {
	if r.clock != nil || r.daily == nil && !r.rows.Source().Time.IsSet() {
		return nil
	}
	clock, err := r.rows.Clock()
	if err == nil && r.daily == nil && !r.isSurveyed() {
		err = r.query("count(*)", " WHERE "+clock.SQL+" IS NULL", func(row engine.Row) {
			if row.Int(0) > 0 {
				r.undated = []string{metrics.UndatedNote(r.rows.Source(), row.Int(0))}
			}
		})
	}
	if err == nil {
		r.clock, r.source.DatesOnly = &clock, clock.DatesOnly
	}
	return err
}

// isSurveyed reports whether the rows around the experiments' days are looked over before they are read.
func (r *read) isSurveyed() bool {
	return r.daily == nil && (r.model.Bounded || r.rows.Source().Partition != nil)
}

// byDay reports whether the rows have no time of day.
func (r *read) byDay() bool { return r.clock == nil || r.clock.DatesOnly }

func (r *read) query(list, rest string, each func(engine.Row)) error {
	from, err := r.rows.From()
	if err != nil {
		return err
	}
	return r.model.Engine.Rows(r.ctx, "SELECT "+list+" FROM "+from+rest, func(row engine.Row) error {
		each(row)
		return nil
	})
}

// extent returns the days from the first row to the last that is not after the given day. With a
// group, it is of the rows whose group has the value.
func (r *read) extent(group, value string, through calendar.Date) (calendar.Range, bool, error) {
	if r.daily != nil {
		known := calendar.Range{From: r.daily.Known.From, To: min(r.daily.Known.To, through)}
		return known, known.Days() > 0, nil
	}
	key := extentKey{group, through}
	if r.extents[key] == nil {
		zone := r.model.Project.Timezone
		bucket, dayOf := r.clock.Buckets(zone)
		label, rest := "''", ""
		if group != "" {
			label, rest = group, " GROUP BY 1"
		}
		extents := map[string]calendar.Range{}
		where := " WHERE " + r.clock.Within(calendar.Range{From: engine.FirstDate, To: through}, zone)
		err := r.query(fmt.Sprintf("%s, min(%s), max(%[2]s)", label, bucket), where+rest, func(row engine.Row) {
			if row.IsNull(1) {
				return
			}
			name, days := plan.FoldName(row.Text(0)), calendar.Range{From: dayOf(row.Int(1)), To: dayOf(row.Int(2))}
			if other, ok := extents[name]; ok {
				days = days.Covering(other)
			}
			extents[name] = days
		})
		if err != nil {
			return calendar.Range{}, false, err
		}
		r.extents[key] = extents
	}
	extent, ok := r.extents[key][plan.FoldName(value)]
	return extent, ok, nil
}

// lastDay returns the last day with rows that is not after the given one.
func (r *read) lastDay(through calendar.Date) (calendar.Date, bool, error) {
	if r.model.Bounded && r.daily == nil {
		return r.model.LastDay(r.ctx, r.rows.Source(), through)
	}
	extent, ok, err := r.extent("", "", through)
	return extent.To, ok, err
}

// knownStart returns the day of a log's first exposure, or else the day after through, if an extent has told which.
func (r *read) knownStart(log plan.Log, through calendar.Date) (calendar.Date, bool) {
	for key, extents := range r.extents {
		if key.group == log.Experiment && key.through >= through {
			if extent, ok := extents[plan.FoldName(log.Key)]; ok {
				return min(extent.From, through+1), true
			}
			return through + 1, true
		}
	}
	return engine.FirstDate, false
}

// maxPushedKeys is how many experiments' names are worth testing in the engine. With more, the test
// costs more than the kernel takes to pass over the other rows.
const maxPushedKeys = 3

// finish completes the source, narrowed to the rows that some experiment of the plan uses.
func (r *read) finish(planned *plan.Plan) (err error) {
	days := calendar.Range{From: math.MaxInt32, To: math.MinInt32}
	var isLog, isEvents, isProfile bool
	var keys []string
	var keySQL string
	firstExposure := engine.LastDate
	for _, e := range planned.Experiments {
		logs := e.Log.Source == r.source
		feeds := slices.ContainsFunc(e.EventFeeds(), func(f plan.Feed) bool { return f.Source == r.source })
		if logs || feeds {
			days = days.Covering(calendar.Range{From: e.Earliest, To: e.Span().To})
		}
		if logs {
			start, _ := r.knownStart(e.Log, e.Days.From-1)
			firstExposure = min(firstExposure, start)
		}
		if key := plan.FoldName(e.Log.Key); logs && !slices.Contains(keys, key) {
			keys, keySQL = append(keys, key), e.Log.Experiment
		}
		isLog, isEvents = isLog || logs, isEvents || feeds
		isProfile = isProfile || slices.ContainsFunc(e.SubjectCuts(), func(c plan.Cut) bool {
			return c.Kind == plan.OfSubject && c.Labels[0].Feed.Source == r.source
		})
	}
	if !isLog && !isEvents && !isProfile {
		return nil
	}
	if isLog || isEvents {
		r.rows.Over(days)
	}
	if r.source.From, err = r.rows.From(); err != nil {
		return err
	}
	var timeFilter, keyFilter string
	if r.clock != nil && (isLog || isEvents) {
		r.source.Time, r.source.Stamp = r.clock.Micros(days, planned.Zone), r.clock.Stamp(days, planned.Zone)
		// Exposures from before the start are counted.
		timeFilter = r.clock.Within(calendar.Range{From: min(days.From, firstExposure), To: days.To}, planned.Zone)
		if r.isSurveyed() {
			if r.undated, err = r.model.Survey(r.ctx, r.rows.Source(), days); err != nil {
				return err
			}
		}
	}
	if keySQL != "" && !isEvents && len(keys) <= maxPushedKeys {
		quoted := make([]string, len(keys))
		for i, key := range keys {
			quoted[i] = expr.Quote(key)
		}
		keyFilter = plan.FoldNameSQL(planned.Dialect, keySQL, keys...) + " IN (" + strings.Join(quoted, ", ") + ")"
	}
	if !isProfile {
		r.source.Where = expr.And(timeFilter, keyFilter)
	}
	return nil
}

func (r *read) notes() []string {
	return slices.Concat(r.rows.Notes(), r.undated)
}
