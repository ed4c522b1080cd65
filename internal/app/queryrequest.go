package app

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/metrics"
)

// The words that a QueryRequest's fields choose from.
var (
	Grains   = []string{"day", "week", "month", "quarter", "year"}
	ToDates  = []string{"wtd", "mtd", "qtd", "ytd"}
	Weekdays = []string{"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"}
)

// QueryRequest is a query as any door receives it. An empty field is one that was left out.
type QueryRequest struct {
	Metrics      []string `json:"metrics"`
	By           []string `json:"by,omitempty" doc:"The dimensions to cut by"`
	Where        string   `json:"where,omitempty" doc:"An expression over dimensions, which picks the rows"`
	Grain        string   `json:"grain,omitempty" doc:"day, week, month, quarter or year: a row for each period"`
	From         string   `json:"from,omitempty" doc:"The first day, as YYYY-MM-DD; by default the first with data"`
	To           string   `json:"to,omitempty" doc:"The last day, included; by default the last with data"`
	WholePeriods bool     `json:"whole_periods,omitempty" doc:"Drop partial periods"`
	WeekStart    string   `json:"week_start,omitempty" doc:"The week's first day, such as sunday; by default the project's"`
	ToDate       string   `json:"to_date,omitempty" doc:"wtd, mtd, qtd or ytd: count from the start of each row's week, month, quarter or year"`
	Compare      []string `json:"compare,omitempty" doc:"dod, wow, mom, qoq or yoy: add the change from an earlier range"`
	Order        []string `json:"order,omitempty" doc:"The columns to sort by; -gbv puts the largest first"`
	Limit        int      `json:"limit,omitempty" doc:"Keep only this many rows"`
	NoRollups    bool     `json:"no_rollups,omitempty" doc:"Read the sources themselves, and no rollup"`
	Sample       string   `json:"sample,omitempty" doc:"A share of the subjects, such as 10%: estimate the result from those, with intervals"`
}

// Query checks the request's spelling. Its faults, and those found later, name the JSON field.
func (r QueryRequest) Query() (metrics.Query, error) {
	return r.QueryAt(func(field string) string { return field })
}

// QueryAt is Query for a door that has its own name, such as a flag's, for each JSON field.
func (r QueryRequest) QueryAt(place func(field string) string) (metrics.Query, error) {
	var faults []error
	choice := func(field, word, noun string, choices []string) string {
		word = strings.ToLower(strings.TrimSpace(word))
		if word != "" && !slices.Contains(choices, word) {
			faults = append(faults, Errorf(Invalid, "%s: unknown %s %q; %s", place(field), noun, word, configs.Suggest(word, noun+"s", choices)))
		}
		return word
	}
	date := func(field, text string) *calendar.Date {
		day, err := ParseDay(place(field), text)
		faults = append(faults, err)
		return day
	}
	q := metrics.Query{
		Metrics: Texts(place("metrics"), r.Metrics...), By: Texts(place("by"), r.By...), Where: Texts(place("where"), r.Where)[0],
		Grain: calendar.Grain(choice("grain", r.Grain, "grain", Grains)), From: date("from", r.From), To: date("to", r.To), WholePeriods: r.WholePeriods,
		ToDate: calendar.Period(choice("to_date", r.ToDate, "period", ToDates)), Order: Texts(place("order"), r.Order...), Limit: r.Limit, NoRollups: r.NoRollups,
	}
	if day := slices.Index(Weekdays, choice("week_start", r.WeekStart, "weekday", Weekdays)); day >= 0 {
		q.WeekStart = new(time.Weekday(day))
	}
	for _, name := range r.Compare {
		if name = choice("compare", name, "comparison", calendar.ComparisonNames); name != "" {
			q.Compare = append(q.Compare, calendar.Comparison(name))
		}
	}
	if r.Sample != "" {
		var err error
		if q.Sample, err = metrics.ParseShare(r.Sample); err != nil {
			faults = append(faults, Errorf(Invalid, "%s: %w", place("sample"), err))
		}
	}
	return q, errors.Join(faults...)
}

// Texts gives values from a request the place that messages name them by.
func Texts(place string, values ...string) []configs.Text {
	var all []configs.Text
	for _, value := range values {
		all = append(all, configs.Text{Value: value, At: configs.Place{File: place}})
	}
	return all
}

// ParseDay reads a request's day, which is nil where it was left out.
func ParseDay(place, text string) (*calendar.Date, error) {
	if text == "" {
		return nil, nil
	}
	day, err := calendar.ParseDate(text)
	if err != nil {
		return nil, Errorf(Invalid, "%s: %w", place, err)
	}
	return &day, nil
}
