package web

import (
	"crypto/rand"
	"fmt"
	"net/http"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/store"
)

func confirmDeliveryPage(kind string) func(*request) error {
	return func(r *request) error {
		asOf, err := r.date("as_of")
		if err != nil {
			return err
		}
		plan, err := r.view.PlanDelivery(r.ctx, store.Job{Kind: kind, Name: r.Param("name")}, asOf)
		if err != nil {
			return err
		}
		// The form has a key of its own, so however often it is sent, it delivers once.
		return r.show("deliver", page{Title: "Deliver " + plan.Name, Content: struct {
			*app.DeliveryPlan
			wallClock
			Key string
		}{plan, r.clock(), rand.Text()}})
	}
}

func submitDelivery(kind string) func(*request) error {
	return func(r *request) error {
		// The day is the one that was confirmed, whatever has loaded since.
		asOf, err := calendar.ParseDate(r.PostForm("as_of"))
		if err != nil {
			return app.Errorf(app.Invalid, "as_of: %w", err)
		}
		job := store.Job{Kind: kind, Name: r.Param("name")}
		return r.goToRun(r.view.Deliver(r.ctx, app.Delivery{Job: job, AsOf: &asOf, Force: r.PostForm("force") == "true", Key: r.PostForm("key")}))
	}
}

func (r *request) goToRun(run app.Run, err error) error {
	if err == nil {
		r.Redirect(http.StatusSeeOther, fmt.Sprint("/runs/", run.ID))
	}
	return err
}

func confirmRetryPage(r *request) error {
	run, err := r.runView()
	if err != nil || !run.CanRetry || !r.isEditor() {
		return r.goToRun(run.Run, err)
	}
	return r.show("retry", page{Title: fmt.Sprint("Retry run ", run.ID), Content: run})
}

func submitRetry(r *request) error {
	run, err := r.runView()
	if err != nil {
		return err
	}
	tries, err := wholeNumber("tries", r.PostForm("tries"))
	if err != nil {
		return err
	}
	return r.goToRun(r.view.Retry(r.ctx, run.ID, new(int(tries))))
}
