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

	undated int64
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
	if err == nil && r.daily == nil {
		err = r.query("count(*)", " WHERE "+clock.SQL+" IS NULL", func(row engine.Row) { r.undated = row.Int(0) })
	}
	if err == nil {
		r.clock, r.source.DatesOnly = &clock, clock.DatesOnly
	}
	return err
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
		where := fmt.Sprintf(" WHERE %s < %s", r.clock.SQL, r.clock.DayStart(through+1, zone))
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

// maxPushedKeys is how many experiments' names are worth testing in the engine. With more, the test
// costs more than the kernel takes to pass over the other rows.
const maxPushedKeys = 3

// finish completes the source, narrowed to the rows that some experiment of the plan uses.
func (r *read) finish(planned *plan.Plan) (err error) {
	days := calendar.Range{From: math.MaxInt32, To: math.MinInt32}
	var isLog, isEvents, isProfile bool
	var keys []string
	var keySQL string
	for _, e := range planned.Experiments {
		logs := e.Log.Source == r.source
		feeds := slices.ContainsFunc(e.EventFeeds(), func(f plan.Feed) bool { return f.Source == r.source })
		if logs || feeds {
			days = days.Covering(calendar.Range{From: e.Earliest, To: e.Span().To})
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
		r.source.Time = r.clock.Micros(days, planned.Zone)
		timeFilter = r.clock.Within(days, planned.Zone)
		if isLog { // exposures from before the start are counted
			timeFilter = r.clock.SQL + " < " + r.clock.DayStart(days.To+1, planned.Zone)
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
		r.source.Where = metrics.And(timeFilter, keyFilter)
	}
	return nil
}

func (r *read) notes() []string {
	notes := slices.Clone(r.rows.Notes())
	if r.undated > 0 {
		notes = append(notes, metrics.UndatedNote(r.rows.Source(), r.undated))
	}
	return notes
}
