package app

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/metrics"
)

// ExploreRequest is the whole state of the explorer. An empty field is one that was left out.
type ExploreRequest struct {
	Metrics  []string `json:"metrics"`
	Range    string   `json:"range,omitempty" doc:"7d, 28d, 90d, 365d, wtd, mtd, qtd, ytd, week, month, quarter, year or all; by default 90d. It ends where the data are complete"`
	From     string   `json:"from,omitempty" doc:"The first day, in place of a range"`
	To       string   `json:"to,omitempty" doc:"The last day, in place of a range"`
	Grain    string   `json:"grain,omitempty" doc:"day, week, month, quarter, year or none; by default one that suits the range"`
	Compare  string   `json:"compare,omitempty" doc:"previous, dod, wow, mom, qoq or yoy"`
	By       []string `json:"by,omitempty" doc:"The dimensions to group by"`
	Filters  []Filter `json:"filters,omitempty"`
	Sort     string   `json:"sort,omitempty" doc:"The table's column to sort by; -gbv puts the largest first"`
	Top      int      `json:"top,omitempty" doc:"How many groups get rows of their own; by default 10"`
	ByPeriod bool     `json:"by_period,omitempty" doc:"Give each group a row for each period"`
	Sample   string   `json:"sample,omitempty" doc:"A share of the subjects, such as 10%: a fast preview, estimated from those"`
}

// Filter keeps the rows that have one of some values of a dimension, or all but those.
type Filter struct {
	Dimension string   `json:"dimension"`
	Values    []string `json:"values" doc:"As a cut shows them; the empty text is blank"`
	Exclude   bool     `json:"exclude,omitempty"`
}

// Limits on an exploration.
const (
	MaxExploredMetrics = 12
	MaxGroupings       = 4
	maxFilterValues    = 1000
	maxTop             = 1000
	defaultTop         = 10
	maxPeriods         = 4000
)

// Option is a value that a field of a request can take.
type Option struct {
	Value string `json:"value"`
	Label string `json:"label"`
}

// The ranges and the grain that are none of the calendar's.
const (
	AllTime     = "all"
	CustomRange = "custom"
	NoGrain     = "none"
)

var (
	rangeOptions = []Option{
		{"7d", "Last 7 days"}, {"28d", "Last 28 days"}, {"90d", "Last 90 days"}, {"365d", "Last 365 days"},
		{"wtd", "Week to date"}, {"mtd", "Month to date"}, {"qtd", "Quarter to date"}, {"ytd", "Year to date"},
		{"week", "Last whole week"}, {"month", "Last whole month"}, {"quarter", "Last whole quarter"}, {"year", "Last whole year"}, {AllTime, "All time"},
	}
	grainOptions      = []Option{{"day", "Day"}, {"week", "Week"}, {"month", "Month"}, {"quarter", "Quarter"}, {"year", "Year"}, {NoGrain, "None: totals only"}}
	comparisonOptions = []Option{
		{"", "Nothing"}, {string(metrics.Previous), "Previous period"}, {"dod", "A day before"}, {"wow", "A week before"},
		{"mom", "A month before"}, {"qoq", "A quarter before"}, {"yoy", "A year before"},
	}
	sampleOptions   = []Option{{"", "Off: exact figures"}, {"10%", "10% of subjects"}, {"1%", "1% of subjects"}}
	longRangeGrains = map[string]string{"365d": "week", "ytd": "week", "year": "month", AllTime: "month"}
)

// Choices are what can go with the rest of a request.
type Choices struct {
	// Request is the one given, less what does not go with the rest. Notes say what that was.
	Request ExploreRequest `json:"request"`
	Notes   []string       `json:"notes"`
	// Range and Grain are those in force, asked for or not.
	Range string `json:"range"`
	Grain string `json:"grain"`

	Metrics     []Option `json:"metrics"`
	Dimensions  []string `json:"dimensions"`
	Ranges      []Option `json:"ranges"`
	Grains      []Option `json:"grains"`
	Comparisons []Option `json:"comparisons"`
	Samples     []Option `json:"samples"`
	// HasDays is false where a metric has no time, and so only a value for all of it.
	HasDays bool `json:"has_days"`

	query   metrics.Query
	lowered []*metrics.Metric
}

// ExploreChoices says what a request can be changed to. It reads no data. With an error it still gives
// the choices, by which a visitor can mend the request.
func (v *View) ExploreChoices(request ExploreRequest) (*Choices, error) {
	c := &Choices{Request: request, Notes: []string{}, Metrics: []Option{}, Dimensions: []string{}, Samples: sampleOptions, HasDays: true}
	model := metrics.NewModel(v.Project, nil, v.Now)
	c.Request.Metrics, c.Request.By, c.Request.Filters = nil, nil, nil
	if len(request.Metrics) > MaxExploredMetrics || len(request.By) > MaxGroupings {
		return c, Errorf(Invalid, "the explorer takes at most %d metrics and groups by at most %d dimensions", MaxExploredMetrics, MaxGroupings)
	}
	err := errors.Join(c.chooseMetrics(model, request.Metrics), c.chooseDimensions(model, request), c.chooseTime())
	c.chooseTable()
	if request.Top < 0 || request.Top > maxTop {
		err = errors.Join(err, Errorf(Invalid, "top: from 1 to %d groups can have rows of their own", maxTop))
	}
	return c, err
}

func (c *Choices) chooseMetrics(model *metrics.Model, names []string) error {
	var faults []error
	for _, name := range Texts("metrics", names...) {
		option := Option{name.Value, name.Value}
		metric, err := model.Metric(name)
		if faults = append(faults, err); err == nil {
			option = Option{metric.Name, metric.Title()}
		}
		if slices.Contains(c.Metrics, option) {
			continue
		}
		if c.Metrics, c.Request.Metrics = append(c.Metrics, option), append(c.Request.Metrics, option.Value); err == nil {
			c.lowered, c.HasDays = append(c.lowered, metric), c.HasDays && metric.HasDays()
		}
	}
	return errors.Join(faults...)
}

// chooseDimensions keeps a dimension that does not fit, and fails: to drop a filter would change every number.
func (c *Choices) chooseDimensions(model *metrics.Model, request ExploreRequest) error {
	if len(c.Metrics) == 0 {
		return nil
	}
	if all := (&metrics.Metric{}); len(c.lowered) > 0 {
		for _, metric := range c.lowered {
			all.Aggregates = append(all.Aggregates, metric.Aggregates...)
		}
		c.Dimensions = append(c.Dimensions, model.Dimensions(all)...)
	}
	var faults []error
	for _, name := range request.By {
		if name = c.spelled(name); !slices.Contains(c.Request.By, name) {
			c.Request.By = append(c.Request.By, name)
		}
	}
	count := 0
	for _, filter := range request.Filters {
		if filter.Dimension, count = c.spelled(filter.Dimension), count+len(filter.Values); len(filter.Values) == 0 {
			faults = append(faults, Errorf(Invalid, "filters: the one on %q has no values; list some, or leave it out", filter.Dimension))
			continue
		}
		pick := metrics.Pick{Cut: Texts("filters", filter.Dimension), Exclude: filter.Exclude}
		for _, value := range filter.Values {
			if pick.Segments = append(pick.Segments, metrics.Segment{value}); !utf8.ValidString(value) {
				faults = append(faults, Errorf(Invalid, "filters: %q is not text; pick the value again", value))
			}
		}
		c.Request.Filters, c.query.Picks = append(c.Request.Filters, filter), append(c.query.Picks, pick)
	}
	if count > maxFilterValues {
		return Errorf(Invalid, "filters: they list %d values, and the limit is %d; exclude the others instead", count, maxFilterValues)
	}
	for _, metric := range c.lowered {
		if name := unreached(model, metric, c.Request.dimensions()); name != "" {
			faults = append(faults, Errorf(Invalid, "%s cannot be grouped or filtered by %q; remove one of the two", metric.Name, name))
		}
	}
	return errors.Join(faults...)
}

// spelled returns a dimension's name as the list has it.
func (c *Choices) spelled(name string) string {
	if at := slices.IndexFunc(c.Dimensions, func(have string) bool { return strings.EqualFold(have, name) }); at >= 0 {
		return c.Dimensions[at]
	}
	return name
}

// dimensions returns those that the request groups or filters by.
func (r ExploreRequest) dimensions() []string {
	names := slices.Clone(r.By)
	for _, filter := range r.Filters {
		names = append(names, filter.Dimension)
	}
	return names
}

// unreached returns the first of the dimensions that a metric cannot be cut by, or "".
func unreached(model *metrics.Model, metric *metrics.Metric, dimensions []string) string {
	for _, name := range dimensions {
		for _, source := range metric.Sources() {
			if _, found, _ := model.FindDimension(source, configs.Text{Value: name}); !found {
				return cmp.Or(name, " ")
			}
		}
	}
	return ""
}

func checkOption(field, value string, options []Option) error {
	var values []string
	for _, option := range options {
		values = append(values, option.Value)
	}
	if value == "" || slices.Contains(values, value) {
		return nil
	}
	return Errorf(Invalid, "%s: unknown choice %q; %s", field, value, configs.Suggest(value, "choices", slices.DeleteFunc(values, func(v string) bool { return v == "" })))
}

func (c *Choices) chooseTime() error {
	r := &c.Request
	faults := []error{checkOption("range", r.Range, rangeOptions), checkOption("grain", r.Grain, grainOptions), checkOption("compare", r.Compare, comparisonOptions)}
	c.Ranges, c.Grains = rangeOptions, grainOptions
	if !c.HasDays {
		if r.Range != "" && r.Range != AllTime || r.From+r.To+r.Compare != "" || r.Grain != "" && r.Grain != NoGrain {
			c.Notes = append(c.Notes, "One of these metrics has no time, so they are shown over all time, with no grain and no comparison.")
		}
		r.Range, r.From, r.To, r.Grain, r.Compare = "", "", "", "", ""
		c.Ranges, c.Grains = rangeOptions[len(rangeOptions)-1:], grainOptions[len(grainOptions)-1:]
	}
	parsed, err := QueryRequest{Metrics: r.Metrics, By: r.By, From: r.From, To: r.To, Sample: r.Sample}.Query()
	parsed.Picks = c.query.Picks
	c.query, faults = parsed, append(faults, err)
	c.Range = cmp.Or(r.Range, "90d")
	suited := cmp.Or(longRangeGrains[c.Range], "day")
	switch from, to := parsed.From, parsed.To; {
	case !c.HasDays:
		c.Range, suited = AllTime, NoGrain
	case r.From+r.To == "":
	case from == nil || to == nil || *to-*from > 730:
		r.Range, c.Range, suited = "", CustomRange, "month"
	case *to-*from > 120:
		r.Range, c.Range, suited = "", CustomRange, "week"
	default:
		r.Range, c.Range, suited = "", CustomRange, "day"
	}
	if c.Grain = cmp.Or(r.Grain, suited); c.Grain != NoGrain {
		c.query.Grain = calendar.Grain(c.Grain)
	}
	c.Comparisons = slices.DeleteFunc(slices.Clone(comparisonOptions), func(o Option) bool { return o.Value != "" && !c.canCompare(calendar.Comparison(o.Value)) })
	if err := errors.Join(faults...); err != nil || r.Compare == "" {
		return err
	}
	if comparison := calendar.Comparison(r.Compare); c.canCompare(comparison) {
		c.query.Compare = []calendar.Comparison{comparison}
	} else {
		r.Compare, c.Notes = "", append(c.Notes, fmt.Sprintf("The comparison (%s) does not go with this range and grain, so it is left out.", metrics.ComparisonLabel(comparison)))
	}
	return nil
}

// hasStart reports whether there is a time before the range.
func (c *Choices) hasStart() bool {
	return c.Range != AllTime && (c.Range != CustomRange || c.query.From != nil)
}

func (c *Choices) canCompare(comparison calendar.Comparison) bool {
	return metrics.CanCompare(comparison, c.query.Grain) && (c.hasStart() || c.query.Grain != "" && comparison != metrics.Previous)
}

// chooseTable names the table's columns, and drops a sort by one that it no longer has.
func (c *Choices) chooseTable() {
	r := &c.Request
	r.ByPeriod = r.ByPeriod && len(r.By) > 0 && c.query.Grain != ""
	hasPeriods := r.ByPeriod || len(r.By) == 0 && c.query.Grain != ""
	columns, taken := slices.Clone(r.Metrics), append([]string{"date", "partial", "from", "to"}, r.Metrics...)
	for i, name := range r.By {
		// In quotes it is the same dimension, under a name that no other column has.
		if slices.ContainsFunc(taken, func(have string) bool { return strings.EqualFold(have, name) }) {
			c.query.By[i].Value = `"` + name + `"`
		}
		columns = append(columns, c.query.By[i].Value)
	}
	if hasPeriods {
		columns = append(columns, "date")
	}
	for _, metric := range r.Metrics {
		for _, part := range []string{"base", "change", "growth"} {
			if r.Compare != "" && (hasPeriods || c.hasStart()) {
				columns = append(columns, metric+"_"+r.Compare+"_"+part)
			}
		}
	}
	if slices.Contains(columns, strings.TrimPrefix(r.Sort, "-")) {
		c.query.Order = Texts("sort", r.Sort)
	} else {
		r.Sort = ""
	}
	c.query.Limit = cmp.Or(r.Top, defaultTop)
}
