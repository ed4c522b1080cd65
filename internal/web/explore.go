package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
)

func (s *server) routeExplorer(router gin.IRouter) {
	router.GET("/explore", s.page(explorePage))
	router.GET("/explore/choices", s.page(exploreChoices))
	router.GET("/explore/download", s.handle(exploring(exploreDownload)))
	for part, handler := range map[string]exploreHandler{"result": exploreResult, "metrics": exploreMetrics, "values": exploreValues, "sql": exploreSQL} {
		router.GET("/explore/"+part, s.page(exploring(handler)))
	}
}

type exploreHandler func(*request, app.ExploreRequest) error

func exploring(handler exploreHandler) func(*request) error {
	return func(r *request) error {
		request, err := r.exploreRequest()
		if err != nil {
			return err
		}
		return handler(r, request)
	}
}

type exploreView struct {
	Choices choicesView
	// With neither a Result nor a Failure, the result is still being worked out.
	Result  *exploredView
	Failure *failure
}

// explorePage shows the choices at once, even beside a result that is slow or has failed.
func explorePage(r *request) error {
	request, err := r.exploreRequest()
	view, status := exploreView{Choices: r.choicesView(request)}, http.StatusOK
	if err == nil {
		view.Result, err = r.exploredView(request)
	}
	if err != nil && !isPending(err) {
		view.Failure = new(r.failureOf(err))
		status = statuses[view.Failure.Code]
	}
	return r.showStatus(status, "explore", page{Title: view.Choices.Title(), Content: view, IsUndated: true})
}

type choicesView struct {
	*app.Choices
	State   exploreState
	Filters []filterView
	// Unused are the dimensions that the result is not grouped by.
	Unused           []string
	CanAdd, CanGroup bool
}

type filterView struct {
	Dimension, Condition string
}

// choicesView leaves a request's faults for its result to tell.
func (r *request) choicesView(request app.ExploreRequest) choicesView {
	c, _ := r.view.ExploreChoices(request)
	v := choicesView{Choices: c, State: stateOf(c.Request), CanAdd: len(c.Metrics) < app.MaxExploredMetrics, CanGroup: len(c.Request.By) < app.MaxGroupings}
	var names []string
	for _, filter := range c.Request.Filters {
		names = append(names, filter.Dimension)
	}
	// The list keeps its order as filters come and go. One on a dimension that it lacks comes first.
	names = slices.DeleteFunc(grid.AppendNew(nil, names...), func(name string) bool { return slices.Contains(c.Dimensions, name) })
	for _, name := range append(names, c.Dimensions...) {
		var conditions []string
		for _, filter := range c.Request.Filters {
			if filter.Dimension == name {
				conditions = append(conditions, filter.Condition())
			}
		}
		v.Filters = append(v.Filters, filterView{name, strings.Join(conditions, " and ")})
	}
	v.Unused = slices.DeleteFunc(slices.Clone(c.Dimensions), func(name string) bool { return slices.Contains(c.Request.By, name) })
	return v
}

// Title names the page after its metrics.
func (v choicesView) Title() string {
	if len(v.Metrics) == 0 {
		return "Explore"
	}
	var labels []string
	for _, metric := range v.Metrics {
		labels = append(labels, metric.Label)
	}
	return "Explore " + strings.Join(labels, ", ")
}

type menuView struct {
	Key, Label, Chosen string
	Options            []menuOption
}

type menuOption struct {
	Label, URL string
	Chosen     bool
}

// Menu lays out the options of the range, the grain, the comparison or the sample.
func (v choicesView) Menu(key, label, chosen string, options []app.Option) menuView {
	menu, state := menuView{Key: key, Label: label, Chosen: chosen}, v.State
	if key == "range" {
		state = state.with("from").with("to")
	}
	if chosen == app.CustomRange {
		menu.Chosen = "Custom"
	}
	for _, option := range options {
		if menu.Options = append(menu.Options, menuOption{option.Label, state.Set(key, option.Value).URL(), option.Value == chosen}); option.Value == chosen {
			menu.Chosen = option.Label
		}
	}
	return menu
}

func exploreChoices(r *request) error {
	request, _ := r.exploreRequest() // the result tells of its faults
	return r.show("explore_choices", page{Title: "Explore", Content: r.choicesView(request)})
}

func exploreResult(r *request, request app.ExploreRequest) error {
	view, err := r.exploredView(request)
	if err != nil {
		return err
	}
	return r.show("explore_result", page{Title: "Explore", Content: view, IsUndated: true})
}

type metricOptionsView struct {
	*app.FoundMetrics
	State exploreState
	More  int
}

func exploreMetrics(r *request, request app.ExploreRequest) error {
	found := r.view.FindMetrics(r.Query("q"), 1, request)
	return r.showPart("explore_metrics", page{Title: "Pick a metric"}, metricOptionsView{found, stateOf(request), found.Matches - len(found.Metrics)})
}

type valuesView struct {
	State             exploreState
	Dimension, Search string
	// Key is that of the filter which a click on a value changes.
	Key              string
	Active, Excludes bool
	Values           []valueOption
	More             int64
}

type valueOption struct {
	metrics.Value
	Label string
	// Share is of the commonest value's rows, in percent.
	Share int64
}

func exploreValues(r *request, request app.ExploreRequest) error {
	v := valuesView{State: stateOf(request), Dimension: r.Query("dimension"), Search: r.Query("q")}
	found, err := r.view.DimensionValues(r.ctx, request, v.Dimension, v.Search)
	if err != nil {
		return err
	}
	v.Excludes = len(v.State[excludeKey+v.Dimension]) > 0 && len(v.State[includeKey+v.Dimension]) == 0
	v.Key = filterKey(v.Dimension, v.Excludes)
	v.Active, v.More = len(v.State[v.Key]) > 0, found.Value.Matches-int64(len(found.Value.Values))
	var values []metrics.Value
	for _, picked := range v.State[v.Key] { // a value that is picked can always be taken off
		if v.Search == "" && !slices.ContainsFunc(found.Value.Values, func(listed metrics.Value) bool { return listed.Value == picked }) {
			values = append(values, metrics.Value{Value: picked})
		}
	}
	most := int64(1)
	for _, value := range found.Value.Values {
		most = max(most, value.Rows)
	}
	for _, value := range append(values, found.Value.Values...) {
		v.Values = append(v.Values, valueOption{value, printable(metrics.Segment{value.Value}), 100 * value.Rows / most})
	}
	return r.showPart("explore_values", page{Title: "Filter by " + v.Dimension, IsUndated: true}, v)
}

func exploreSQL(r *request, request app.ExploreRequest) error {
	steps, err := r.view.ExploreSQL(r.ctx, request)
	if err != nil {
		return err
	}
	return r.showPart("explore_sql", page{Title: "SQL"}, steps.Value)
}

func exploreDownload(r *request, request app.ExploreRequest) error {
	explored, err := r.view.Explore(r.ctx, request)
	if err != nil {
		return err
	}
	return r.download(request.Metrics[0], exploreAnswer{explored.Value})
}
