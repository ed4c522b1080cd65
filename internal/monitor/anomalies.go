package monitor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/monitor/band"
	"github.com/noctua-metrics/noctua/metrics"
)

// Request asks for a metric's bands and incidents.
type Request struct {
	Metric configs.Text
	// By holds each cut's dimensions. Left nil, they are those that the metric is watched by.
	By [][]configs.Text
	// From and To default to the last ShownDays that are complete.
	From, To *calendar.Date
}

// How many days are shown.
const (
	ShownDays    = 90
	MaxShownDays = 10 * 366
)

// The false alarms a year that noise may cause: in the total, and in all segments together.
const totalAlarms, segmentAlarms = 0.2, 0.2

// Anomalies is a metric's days against what was expected of them.
type Anomalies struct {
	Metric  string `json:"metric"`
	Label   string `json:"label"`
	Owner   string `json:"owner,omitempty"`
	Watched bool   `json:"watched"`
	// Through is the last day that was looked at, and nil where none is complete.
	Through *calendar.Date `json:"through"`
	// Incidents are oldest first.
	Incidents []*Incident `json:"incidents"`
	// Lines has the total, and then each segment.
	Lines []*Line  `json:"series"`
	Notes []string `json:"notes"`

	daily         *daily
	format        grid.Format
	lowerIsBetter bool
}

// Segment has a value for each of a cut's dimensions, with null for blank. The total's is empty.
type Segment map[string]*string

// Line is the days of the total or of one segment.
type Line struct {
	Segment Segment `json:"segment"`
	Label   string  `json:"label"`
	Days    []Day   `json:"days"`

	// points and values also cover the history before the Days.
	points []band.Point
	values []float64
}

func (l *Line) isTotal() bool { return len(l.Segment) == 0 }

// Day is a value, and the band that the days before gave it.
type Day struct {
	Date     calendar.Date `json:"date"`
	Value    grid.Float    `json:"value"`
	Expected grid.Float    `json:"expected"`
	Low      grid.Float    `json:"low"`
	High     grid.Float    `json:"high"`
	Status   band.Status   `json:"status" doc:"usual, low or high; or, with no band, learning, closed, sparse or missing"`
}

func (l *Line) day(first calendar.Date, i int) Day {
	p := l.points[i]
	return Day{first + calendar.Date(i), grid.Float(l.values[i]), grid.Float(p.Expected), grid.Float(p.Low), grid.Float(p.High), p.Status}
}

func newLine(cut []configs.Text, values metrics.Segment) *Line {
	l := &Line{Segment: Segment{}, Label: "Total", Days: []Day{}}
	var parts []string
	for i, dimension := range cut {
		if l.Segment[dimension.Value] = nil; values[i] != "" {
			l.Segment[dimension.Value] = &values[i]
		}
		parts = append(parts, dimension.Value+" = "+grid.Label(l.Segment[dimension.Value]))
	}
	if parts != nil {
		l.Label = strings.Join(parts, ", ")
	}
	return l
}

// Detect judges a metric's days, each by those before it, and gathers the unusual ones into incidents.
func Detect(ctx context.Context, model *metrics.Model, request Request) (*Anomalies, error) {
	d, err := newDaily(ctx, model, request.Metric)
	if err != nil {
		return nil, err
	}
	watch := configs.Watch{}
	if d.Watch != nil {
		watch = *d.Watch
	}
	if request.By != nil {
		watch.By = request.By
	}
	shown, read, err := d.days(ctx, request)
	if err != nil {
		return nil, err
	}
	a := &Anomalies{
		Metric: d.Name, Label: d.Title(), Owner: d.Owner, Watched: d.Watch != nil, Incidents: []*Incident{}, Lines: []*Line{},
		Notes: append([]string{}, d.notes...), daily: d, format: d.NumberFormat, lowerIsBetter: d.LowerIsBetter,
	}
	if shown.Days() <= 0 {
		a.Notes = append(a.Notes, "None of these days is complete, so none is judged.")
		return a, nil
	}
	first := read.From
	var days []calendar.Date
	for day := first; day <= shown.To; day++ {
		days = append(days, day)
	}
	series, err := d.read(ctx, days, watch.By)
	if err != nil {
		return nil, err
	}
	a.Through = &shown.To
	a.judge(d, series, watch.MinChange)
	for _, line := range a.Lines {
		for i := int(shown.From - first); i < len(days); i++ {
			line.Days = append(line.Days, line.day(first, i))
		}
	}
	departures := departuresOf(a.Lines, first, watch.Only)
	if err := d.findDrivers(ctx, departures, watch.By, shown); err != nil {
		return nil, err
	}
	a.Incidents = append(a.Incidents, slices.DeleteFunc(gather(departures), func(i *Incident) bool { return i.To < shown.From })...)
	a.noteUnjudged()
	return a, nil
}

// days returns those to show, and those to read for that.
func (d *daily) days(ctx context.Context, request Request) (shown, read calendar.Range, err error) {
	if request.From != nil && request.To != nil && *request.From > *request.To {
		return shown, read, &configs.Problem{Message: fmt.Sprintf("the range starts on %s, after it ends on %s", request.From, request.To)}
	}
	if shown.To = d.last; request.To != nil {
		shown.To = min(shown.To, *request.To)
	}
	if shown.From = shown.To + 1 - ShownDays; request.From != nil {
		shown.From = *request.From
	}
	// Ranges that end on one day and are no longer than the default read the same history, and so have the same bands.
	read, err = d.cover(ctx, calendar.Range{From: min(shown.From, shown.To+1-ShownDays) - band.Memory, To: shown.To})
	if shown = shown.Intersection(read); err == nil && shown.Days() > MaxShownDays {
		err = &configs.Problem{Message: fmt.Sprintf("%s has more than %s", shown, grid.Plural(MaxShownDays, "day")), Hint: "ask for a shorter range"}
	}
	return shown, read, err
}

func (a *Anomalies) judge(d *daily, series []*metrics.Series, minChange float64) {
	var numbers []band.Series
	for _, s := range series {
		segments, others := largest(s)
		for _, segment := range segments {
			a.Lines, numbers = append(a.Lines, newLine(s.Cut, segment)), append(numbers, d.numbers(s, segment))
		}
		if others > 0 {
			a.Notes = append(a.Notes, fmt.Sprintf("By %s, the %d largest segments are watched, and not the %s others.", joined(s.Cut), MaxSegments, whole(float64(others))))
		}
	}
	judgeLines(a.Lines, numbers, minChange)
}

// judgeLines shares one allowance of false alarms among the segments, so that more of them bring no more.
func judgeLines(lines []*Line, numbers []band.Series, minChange float64) {
	for i, line := range lines {
		options := band.Options{FalseAlarms: totalAlarms, MinChange: minChange}
		if !line.isTotal() {
			options.FalseAlarms = segmentAlarms / float64(len(lines)-1)
		}
		line.values, line.points = numbers[i].Values, band.Judge(numbers[i], options)
	}
}

func (a *Anomalies) noteUnjudged() {
	days := map[band.Status][]string{}
	for _, day := range a.Lines[0].Days {
		days[day.Status] = append(days[day.Status], day.Date.String())
	}
	for _, unjudged := range []struct {
		status band.Status
		why    string
	}{
		{band.Learning, fmt.Sprintf("A band takes %d days of history", band.LearningDays)},
		{band.Missing, "A day with no value, or on which a source unexpectedly has no rows, is left out"},
		{band.Sparse, "An amount that is zero on most days has no usual size"},
	} {
		if found := days[unjudged.status]; found != nil {
			a.Notes = append(a.Notes, fmt.Sprintf("%s: %s not judged, the last on %s.", unjudged.why, grid.Plural(len(found), "day"), found[len(found)-1]))
		}
	}
}
