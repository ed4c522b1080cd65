package web

import (
	"slices"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/monitor"
	"github.com/noctua-metrics/noctua/internal/render"
)

func anomaliesOf(r *request) (_ *monitor.Anomalies, err error) {
	var asked app.AnomalyRequest
	if by := r.Query("by"); by != "" {
		asked.By = app.Texts("by", by)
	}
	if asked.From, err = r.date("from"); err != nil {
		return nil, err
	}
	if asked.To, err = r.date("to"); err != nil {
		return nil, err
	}
	return valueOf(r.view.Anomalies(r.ctx, r.Param("name"), asked))
}

type incidentView struct {
	Headline, State, Class string
	Details                []string
}

func metricAnomalies(r *request) error {
	a, err := anomaliesOf(r)
	if err != nil {
		return err
	}
	var v struct {
		Charts    []trendView
		Incidents []incidentView
		Notes     []string
	}
	for _, line := range a.Charted() {
		g := a.Chart(line)
		drawn, err := render.WideChart(g, g.Charts[0])
		if err != nil {
			return err
		}
		v.Charts = append(v.Charts, trendView{g.Title, drawn})
	}
	for _, incident := range slices.Backward(a.Incidents) {
		shown := incidentView{Headline: a.Headline(incident), State: incident.State.Words(), Details: a.Details(incident)}
		if incident.State == monitor.Ongoing {
			shown.Class = render.ToneClass(a.Tone(incident.Direction))
		}
		v.Incidents = append(v.Incidents, shown)
	}
	v.Notes = a.Notes
	return r.showPart("metric_anomalies", page{Title: "Day by day", Crumbs: crumbs("/metrics", a.Metric)}, v)
}

func checksPage(r *request) error {
	found, err := r.view.Checks(r.ctx)
	if err != nil {
		return err
	}
	return r.showPart("checks", page{Title: "Data checks", Section: "/runs"}, found.Value)
}
