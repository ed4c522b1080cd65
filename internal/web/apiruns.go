package web

import (
	"strconv"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/store"
)

type (
	sourceList struct {
		Sources []app.SourceStatus `json:"sources"`
	}
	runDetails struct {
		app.Run
		Awaited []app.SourceStatus `json:"awaited" doc:"The sources that a waiting run still lacks"`
	}
	retryRequest struct {
		Tries *int `json:"tries,omitempty" doc:"The run's tries as you saw them. If there has been another since, nothing is done."`
	}
	publishedEdition struct{ *app.Edition }
)

func (e publishedEdition) layout() []*grid.Document { return e.Documents }

func runEndpoints() []endpoint {
	job := func(r *request) store.Job { return store.Job{Kind: r.Param("kind"), Name: r.Param("name")} }
	return []endpoint{
		get("/sources", "listSources", "Each source's freshness and usual arrival", func(r *request) (sourceList, error) {
			found, err := r.view.Sources(r.ctx)
			return sourceList{listed(found)}, err
		}),
		get("/sources/:name", "getSource", "One source's freshness and usual arrival", func(r *request) (app.SourceStatus, error) {
			found, err := r.view.Sources(r.ctx, r.Param("name"))
			if err != nil {
				return app.SourceStatus{}, err
			}
			return found[0], nil
		}),
		get("/builds", "listBuilds", "The rollups and materialised sources, what they read, and how each stands", func(r *request) (app.Builds, error) { return r.view.Builds(r.ctx) }),
		get("/troubles", "listTroubles", "The runs and sources that are late or failing", func(r *request) (app.Troubles, error) { return r.view.Troubles(r.ctx) }),
		get("/runs", "listRuns", "The history of deliveries, newest first, and the next slots", func(r *request) (*app.RunList, error) {
			return r.view.Runs(r.ctx, app.RunSearch{
				Kind: r.Query("kind"), Name: r.Query("name"), Status: store.Status(r.Query("status")),
				Editions: r.isTrue("editions"), Before: r.integer("before"), Limit: int(r.integer("limit")),
			})
		}, parameter{"kind", "string", "report or experiment"}, parameter{"name", "string", "Of a report or an experiment"}, parameter{"status", "string", "Keep the runs with this status"},
			parameter{"editions", "boolean", "Keep the runs that were published somewhere"}, parameter{"before", "integer", "The `older` of the page before"}, parameter{"limit", "integer", "The most runs to give"}),
		get("/runs/:id", "getRun", "A run, and what it waits on", func(r *request) (details runDetails, err error) {
			id, err := r.runID()
			if err == nil {
				details.Run, err = r.view.Run(r.ctx, id)
			}
			if err == nil {
				details.Awaited, err = r.view.Awaited(r.ctx, details.Run)
			}
			details.Awaited = listed(details.Awaited)
			return details, err
		}),
		get("/runs/:id/edition", "getEdition", "What a run published", func(r *request) (edition publishedEdition, err error) {
			id, err := r.runID()
			if err == nil {
				edition.Edition, err = r.view.Edition(r.ctx, id)
			}
			return edition, err
		}),
		post("/runs/:id/retry", "retryRun", "Try a waiting or failed run again now; for editors", func(r *request, asked retryRequest) (app.Run, error) {
			id, err := r.runID()
			if err != nil {
				return app.Run{}, err
			}
			return r.view.Retry(r.ctx, id, asked.Tries)
		}),
		get("/jobs/:kind/:name", "getJob", "The schedule and last run of a report or an experiment", func(r *request) (app.Publication, error) {
			return r.view.Publication(r.ctx, job(r))
		}),
		get("/jobs/:kind/:name/plan", "planDelivery", "What delivering a report or an experiment would do", asOf(func(r *request, day *calendar.Date) (*app.DeliveryPlan, error) {
			return r.view.PlanDelivery(r.ctx, job(r), day)
		}), asOfParameter),
		post("/runs", "deliver", "Deliver a report or an experiment now; for editors", func(r *request, asked app.Delivery) (app.Run, error) { return r.view.Deliver(r.ctx, asked) }),
	}
}

func (r *request) runID() (int64, error) {
	id, err := strconv.ParseInt(r.Param("id"), 10, 64)
	if err != nil {
		return 0, app.Errorf(app.NotFound, "there is no run %q; a run's id is a number", r.Param("id"))
	}
	return id, nil
}
