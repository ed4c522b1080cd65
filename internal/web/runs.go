package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/store"
)

func (s *server) routeRuns(router gin.IRouter) {
	router.GET("/runs", s.page(runsPage))
	router.GET("/checks", s.page(checksPage))
	router.GET("/runs/:id", s.page(runPage))
	router.GET("/runs/:id/awaited", s.page(awaitedPage))
	router.GET("/runs/:id/edition", s.page(editionPage))
	router.GET("/runs/:id/retry", s.page(confirmRetryPage))
	router.POST("/runs/:id/retry", s.handle(submitRetry))
	for _, kind := range []string{"report", "experiment"} {
		router.GET("/"+kind+"s/:name/deliver", s.page(confirmDeliveryPage(kind)))
		router.POST("/"+kind+"s/:name/deliver", s.handle(submitDelivery(kind)))
	}
}

type runView struct {
	app.Run
	wallClock
}

func (r *request) runViews(runs []app.Run) (views []runView) {
	for _, run := range runs {
		views = append(views, runView{run, r.clock()})
	}
	return views
}

// Delivered counts the destinations that have the run's result.
func (v runView) Delivered() int {
	return len(slices.DeleteFunc(slices.Clone(v.Deliveries), func(d *store.Delivery) bool { return d.Status != store.Published }))
}

func (v runView) Crumbs() []link {
	return append(crumbs("/runs"), link{fmt.Sprint("/runs/", v.ID), fmt.Sprint("Run ", v.ID)})
}

func (v runView) Took() string { return fmt.Sprintf("%.1f s", float64(v.ComputeMillis)/1000) }

type runsView struct {
	wallClock
	Search    app.RunSearch
	Runs      []runView
	Next      []app.Upcoming
	Older     string
	Names     []string
	Statuses  []store.Status
	HasChecks bool
}

func (v runsView) IsNarrowed() bool { return v.Search != app.RunSearch{} }

func runsPage(r *request) error {
	before, err := wholeNumber("before", cmp.Or(r.Query("before"), "0"))
	if err != nil {
		return err
	}
	search := app.RunSearch{Kind: r.Query("kind"), Name: r.Query("name"), Status: store.Status(r.Query("status")), Editions: r.Query("editions") != "", Before: before}
	list, err := r.view.Runs(r.ctx, search)
	if err != nil {
		return err
	}
	v := runsView{wallClock: r.clock(), Search: search, Runs: r.runViews(list.Runs), Next: list.Next, Statuses: app.Statuses, HasChecks: r.view.HasChecks()}
	v.Names = grid.AppendNew(r.view.Project.Reports.Names(), r.view.Project.Experiments.Names()...)
	if at := slices.IndexFunc(v.Names, func(name string) bool { return strings.EqualFold(name, search.Name) }); at >= 0 {
		v.Search.Name = v.Names[at]
	}
	if query := r.Request.URL.Query(); list.Older != 0 {
		query.Set("before", fmt.Sprint(list.Older))
		v.Older = "/runs?" + query.Encode()
	}
	return r.show("runs", page{Title: "Runs", Content: v})
}

// runView returns the run that the path names.
func (r *request) runView() (runView, error) {
	id, err := r.runID()
	if err != nil {
		return runView{}, err
	}
	run, err := r.view.Run(r.ctx, id)
	return runView{run, r.clock()}, err
}

func runPage(r *request) error {
	run, err := r.runView()
	if err != nil {
		return err
	}
	return r.show("run", page{Title: fmt.Sprint("Run ", run.ID), Content: struct {
		runView
		IsEditor bool
	}{run, r.isEditor()}})
}

func awaitedPage(r *request) error {
	run, err := r.runView()
	if err != nil {
		return err
	}
	sources, err := r.view.Awaited(r.ctx, run.Run)
	if err != nil {
		return err
	}
	return r.showPart("awaited", page{Title: "What it waits for", Crumbs: run.Crumbs()}, sourceTable{wallClock: r.clock(), Sources: sources})
}
