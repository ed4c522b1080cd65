package web

import (
	"html/template"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
)

func (s *server) routeMetrics(router gin.IRouter) {
	router.GET("/metrics", s.page(metricsPage))
	router.GET("/metrics/:name", s.page(metricPage))
	router.GET("/metrics/:name/figures", s.page(metricFigures))
	router.GET("/metrics/:name/cut", s.page(metricCut))
	router.GET("/metrics/:name/anomalies", s.page(metricAnomalies))
	router.GET("/metrics/:name/moves", s.page(metricMoves))
}

type metricsView struct {
	*app.FoundMetrics
	pager
	Search string
}

func metricsPage(r *request) error {
	paging, err := r.askedPage(app.MetricsPerPage)
	if err != nil {
		return err
	}
	v := metricsView{FoundMetrics: r.view.FindMetrics(r.Query("q"), int(paging.Number), app.ExploreRequest{}), Search: r.Query("q")}
	v.pager = r.pager(paging, len(v.Metrics), v.Matches)
	if r.isPart() {
		return r.show("metrics_found", page{Content: v})
	}
	return r.show("metrics", page{Title: "Metrics", Content: v})
}

type metricView struct {
	*app.MetricOverview
	Title string
	State exploreState
	// Cuts are the dimensions that get a table, and Others the rest.
	Cuts, Others []string
}

const shownCuts = 6

// CutState is the explorer's for all of a cut.
func (v metricView) CutState(dimension string) exploreState {
	if v.HasDays {
		return v.State.Set("by", dimension).Set("range", app.CutPeriod)
	}
	return v.State.Set("by", dimension)
}

// Shortened returns the first of a list that can run into thousands.
func (metricView) Shortened(names []string) []string { return names[:min(len(names), 40)] }

func metricPage(r *request) error {
	overview, err := r.view.MetricOverview(r.Param("name"))
	if err != nil {
		return err
	}
	cuts := min(len(overview.Dimensions), shownCuts)
	v := metricView{overview, app.FoundMetric{Entry: overview.Entry}.Title(), exploreState{"metric": {overview.Name}}, overview.Dimensions[:cuts], overview.Dimensions[cuts:]}
	return r.show("metric", page{Title: v.Title, Content: v})
}

type figuresView struct {
	AsOf   string
	Tiles  *grid.Document
	Trends []trendView
}

type trendView struct {
	Title string
	Chart template.HTML
}

// metricFigures shows a metric's report as a tile for each period, and a chart for each trend.
func metricFigures(r *request) error {
	overview, err := r.view.MetricOverview(r.Param("name"))
	if err != nil {
		return err
	}
	p := page{Title: "Figures", Crumbs: crumbs("/metrics", overview.Name)}
	if !overview.HasDays {
		explored, err := r.view.Explore(r.ctx, app.ExploreRequest{Metrics: []string{overview.Name}})
		if err != nil {
			return err
		}
		tile := grid.Headline{Label: "All time", Period: "It has no time, and so no periods", Value: explored.Value.Panels()[0].Value}
		return r.showPart("metric_figures", p, figuresView{Tiles: &grid.Document{Headlines: []grid.Headline{tile}, Notes: explored.Value.Notes}})
	}
	report, err := r.view.MetricReport(r.ctx, overview.Name, "", nil)
	if err != nil {
		return err
	}
	d := report.Value.Document()
	var tiles []grid.Headline
	table := d.Grids[0]
	for i, cell := range table.Rows[0].Cells[1:] {
		column := table.Columns[i+1]
		if column.Group != table.Columns[i].Group {
			tiles = append(tiles, grid.Headline{Label: column.Group, Period: report.Value.Cells[len(tiles)].String(), Value: cell})
		} else if tile := &tiles[len(tiles)-1]; cell.Kind == grid.KindNumber {
			tile.Changes = append(tile.Changes, grid.Labelled{Label: column.Header, Cell: cell})
		}
	}
	v := figuresView{AsOf: d.Subtitle, Tiles: &grid.Document{Headlines: tiles, Footnotes: d.Footnotes, Notes: d.Notes}}
	for _, g := range d.Grids {
		for _, chart := range g.Charts {
			drawn, err := render.WideChart(g, chart)
			if err != nil {
				return err
			}
			v.Trends = append(v.Trends, trendView{g.Title, drawn})
		}
	}
	return r.showPart("metric_figures", p, v)
}

type cutView struct {
	*grid.Document
	Number int
}

func metricCut(r *request) error {
	overview, err := r.view.MetricOverview(r.Param("name"))
	if err != nil {
		return err
	}
	dimension := r.Query("by")
	at := slices.Index(overview.Dimensions, dimension)
	if at < 0 {
		return app.Errorf(app.Invalid, "by: %s cannot be cut by %q; its page lists its dimensions", overview.Name, dimension)
	}
	var d *grid.Document
	if overview.HasDays {
		report, err := r.view.MetricReport(r.ctx, overview.Name, dimension, nil)
		if err != nil {
			return err
		}
		d = report.Value.Document()
		d.Grids[0].Captions = strings.Split(d.Grids[0].Captions[0], "; ") // a card is narrow
	} else {
		explored, err := r.view.Explore(r.ctx, app.ExploreRequest{Metrics: []string{overview.Name}, By: []string{dimension}, Top: app.CutTop})
		if err != nil {
			return err
		}
		d = explored.Value.Table().Document
	}
	p := page{Title: "By " + dimension, Crumbs: crumbs("/metrics", overview.Name)}
	// The figures are the page's first document.
	return r.showPart("metric_cut", p, cutView{&grid.Document{Grids: d.Grids, Footnotes: d.Footnotes, Notes: d.Notes}, at + 2})
}
