package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/deliver"
	"github.com/noctua-metrics/noctua/internal/schedule"
	"github.com/noctua-metrics/noctua/internal/store"
	"github.com/noctua-metrics/noctua/sheets"
)

// destination is a place to publish at, and a way to prove access to it.
type destination struct {
	schedule.Destination
	check func(context.Context) error
}

func (p *publisher) destination(job store.Job, d configs.Delivery, asOf calendar.Date) destination {
	dated := strings.NewReplacer("{date}", asOf.String()).Replace
	if d.Spreadsheet != "" {
		return p.tab(job, sheets.Target{Spreadsheet: d.Spreadsheet, Tab: dated(d.Tab), DataTab: dated(d.DataTab)})
	}
	d.File, d.Subject = dated(d.File), dated(d.Subject)
	name, sender := p.sender(d)
	return destination{schedule.Destination{Name: name, Send: func(ctx context.Context, run *store.Run, result store.Result, _ bool) error {
		return sender.Send(ctx, deliver.Edition{ID: run.Token, Name: job.Name, AsOf: run.AsOf, JSON: result.JSON, Documents: result.Documents})
	}}, sender.Check}
}

func (p *publisher) sender(d configs.Delivery) (name string, _ deliver.Destination) {
	switch {
	case d.Webhook != "":
		return "webhook ${" + d.Webhook + "}", deliver.Webhook{Variable: d.Webhook, Getenv: os.Getenv}
	case d.Email != nil:
		return "e-mail " + strings.Join(d.Email, ", "), deliver.Email{To: d.Email, Subject: d.Subject, Getenv: os.Getenv}
	}
	if name, err := filepath.Rel(p.project.Dir, d.File); err == nil && filepath.IsLocal(name) {
		return "file " + filepath.ToSlash(name), deliver.File{Path: d.File}
	}
	return "file " + d.File, deliver.File{Path: d.File}
}

func (p *publisher) alerters(deliveries []configs.Delivery) (alerters []schedule.Alerter) {
	for _, d := range deliveries {
		d.Subject = ""
		name, sender := p.sender(d)
		alerters = append(alerters, schedule.Alerter{Name: name, Alert: func(ctx context.Context, id, title, text string) error {
			return sender.(deliver.Alerter).Alert(ctx, deliver.Alert{ID: id, Title: title, Text: text})
		}})
	}
	return alerters
}

func (p *publisher) tab(job store.Job, target sheets.Target) destination {
	id, _ := sheets.SpreadsheetID(target.Spreadsheet) // the client reports one that is not
	owner := fmt.Sprintf("%s %q", job.Kind, strings.ToLower(job.Name))
	// Google wants one write to a spreadsheet at a time.
	withClient := func(ctx context.Context, use func(*sheets.Client) error) error {
		client, err := sheets.New(ctx, sheets.Options{CredentialsFile: os.Getenv("GOOGLE_APPLICATION_CREDENTIALS"), Endpoint: os.Getenv("NOCTUA_SHEETS_ENDPOINT")})
		if err != nil {
			return err
		}
		release, err := p.store.WaitForLease(ctx, "spreadsheet "+id)
		if err != nil {
			return err
		}
		defer release()
		return use(client)
	}
	send := func(ctx context.Context, run *store.Run, result store.Result, force bool) error {
		err := withClient(ctx, func(client *sheets.Client) error {
			return client.Publish(ctx, target, sheets.Edition{Owner: owner, RunID: run.Token, AsOf: run.AsOf, Force: force, Documents: result.Documents})
		})
		if newer, ok := errors.AsType[*sheets.NewerError](err); ok {
			return fmt.Errorf("%w, as of %s; add --force to deliver over it", schedule.ErrSuperseded, newer.AsOf)
		}
		return err
	}
	return destination{schedule.Destination{Name: fmt.Sprintf("tab %q of spreadsheet %s", target.Tab, id), Send: send}, func(ctx context.Context) error {
		return withClient(ctx, func(client *sheets.Client) error { return client.Check(ctx, target, owner) })
	}}
}

// CheckDeliveries proves access to every destination, publishing nothing. It returns those that are sound.
func CheckDeliveries(ctx context.Context, dir string, options Options) (sound []string, err error) {
	project, err := load(dir)
	if err != nil {
		return nil, err
	}
	var faults []error
	err = withStore(ctx, project.Dir, func(s *store.Store) error {
		p := &publisher{project: project, store: s, options: options}
		check := func(job store.Job, publishing configs.Publishing) {
			checked := map[string]bool{}
			for _, delivery := range slices.Concat(publishing.Deliver, publishing.Alerts) {
				d := p.destination(job, delivery, calendar.DateOf(options.Now, project.Timezone)-1)
				if checked[d.Name] {
					continue
				}
				checked[d.Name] = true
				options.Progress("Checking "+d.Name, 0, 0)
				if err := d.check(ctx); err != nil {
					faults = append(faults, fmt.Errorf("%s: %s %q: %s: %w", delivery.At, job.Kind, job.Name, d.Name, err))
				} else {
					sound = append(sound, fmt.Sprintf("%s %q: %s", job.Kind, job.Name, d.Name))
				}
			}
		}
		for _, r := range project.Reports.All() {
			check(store.Job{Kind: reportJob, Name: r.Name}, r.Publishing)
		}
		for _, e := range project.Experiments.All() {
			check(store.Job{Kind: experimentJob, Name: e.Name}, e.Publishing)
		}
		for _, m := range project.Metrics.All() {
			if m.Watch != nil {
				check(store.Job{Kind: "metric", Name: m.Name}, configs.Publishing{Alerts: m.Watch.Alerts})
			}
		}
		return nil
	})
	return sound, errors.Join(append(faults, err)...)
}
