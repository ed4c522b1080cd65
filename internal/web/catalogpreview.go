package web

import (
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/store"
)

type previewView struct {
	Metric     *keyTile
	Experiment *experimentView
	Report     *publicationView
	Headlines  []grid.Headline
	Notes      []string
}

// previewPart gives the latest of a metric, an experiment or a report, for a team's page.
func previewPart(r *request) error {
	v, err := r.nodeView()
	if err != nil {
		return err
	}
	var preview previewView
	switch name := v.ID.Key(); v.Kind {
	case catalog.Metric:
		preview.Metric, err = r.metricPreview(name)
	case catalog.Experiment:
		var all app.Computed[[]app.ExperimentSummary]
		all, err = r.view.Experiments(r.ctx)
		if at := slices.IndexFunc(all.Value, func(e app.ExperimentSummary) bool { return strings.EqualFold(e.Name, name) }); at >= 0 {
			preview.Experiment = &experimentView{all.Value[at]}
		}
	case catalog.Report:
		preview, err = r.reportPreview(name)
	}
	if err != nil {
		return err
	}
	return r.showPart("node_preview", page{Title: "Preview", Crumbs: v.Trail()}, preview)
}

const previewedHeadlines = 4

func (r *request) reportPreview(name string) (previewView, error) {
	publication, err := r.view.Publication(r.ctx, store.Job{Kind: "report", Name: name})
	if err != nil {
		return previewView{}, err
	}
	report, err := r.view.Report(r.ctx, name, nil)
	if err != nil {
		return previewView{}, err
	}
	d := report.Value.Document()
	preview := previewView{Report: &publicationView{publication, r.clock()}, Notes: d.Notes}
	for _, headline := range d.Headlines[:min(len(d.Headlines), previewedHeadlines)] {
		if headline.Period == d.Headlines[0].Period && len(headline.Value.Footnotes) == 0 { // a card has no room to qualify one
			preview.Headlines = append(preview.Headlines, headline)
		}
	}
	return preview, nil
}

// metricPreview is nil for a metric with no time.
func (r *request) metricPreview(name string) (*keyTile, error) {
	key, err := r.view.KeyMetric(r.ctx, name)
	if err == nil {
		tile, err := newKeyTile(key)
		return &tile, err
	} else if app.CodeOf(err) == app.Invalid {
		return nil, nil
	}
	return nil, err
}
