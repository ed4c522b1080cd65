package app

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/store"
)

// History is the latest runs, and the next of each schedule.
type History struct {
	Runs []*store.Run `json:"runs"`
	Next []Upcoming   `json:"next"`

	zone *time.Location
}

// Upcoming is a schedule's next slot.
type Upcoming struct {
	store.Job
	Slot time.Time     `json:"slot"`
	AsOf calendar.Date `json:"as_of"`
}

// upcoming returns the next slots of the jobs with a name, or of all, soonest first.
func (p *publisher) upcoming(name string, now time.Time) []Upcoming {
	next := []Upcoming{}
	for _, job := range p.scheduler().Jobs {
		if job.Slots != nil && (name == "" || strings.EqualFold(name, job.Name)) {
			slot := job.Slots.Next(now)
			next = append(next, Upcoming{job.Job, slot.At.UTC(), job.AsOf(slot.Day())})
		}
	}
	slices.SortStableFunc(next, func(a, b Upcoming) int { return a.Slot.Compare(b.Slot) })
	return next
}

// withHistory opens a project's store, with the definitions that its scheduler would run.
func withHistory(ctx context.Context, dir string, options Options, use func(*publisher) error) error {
	dir, err := configs.Find(dir)
	if err != nil {
		return err
	}
	return withStore(ctx, dir, func(s *store.Store) error {
		project, err := definitions(ctx, dir, s)
		if project == nil {
			return err
		}
		if err != nil {
			options.Log.Warn("the definitions have errors, so these are the last sound ones; see noctua check")
		}
		return use(&publisher{project: project, store: s, options: options})
	})
}

// Runs returns the history of the report or experiment with a name, or of all.
func Runs(ctx context.Context, dir, name string, limit int, options Options) (*History, error) {
	h := &History{Runs: []*store.Run{}, Next: []Upcoming{}}
	return h, withHistory(ctx, dir, options, func(p *publisher) error {
		h.zone = p.project.Timezone
		h.Next = p.upcoming(name, options.Now)
		runs, err := p.store.History(ctx, name, limit)
		known := slices.Concat(p.project.Reports.Names(), p.project.Experiments.Names())
		if h.Runs = append(h.Runs, runs...); err == nil && name != "" && len(runs) == 0 && !slices.ContainsFunc(known, func(n string) bool { return strings.EqualFold(n, name) }) {
			return unknown("name", name, known)
		}
		return err
	})
}

// Published returns the stored result of the run with an id or, with none, what a name showed at the end of a day.
func Published(ctx context.Context, dir string, id int64, name string, on *calendar.Date, options Options) (result store.Result, err error) {
	err = withHistory(ctx, dir, options, func(p *publisher) (err error) {
		var run *store.Run
		if on != nil {
			run, err = p.store.Shown(ctx, store.Job{Name: name}, (*on + 1).Start(p.project.Timezone))
		} else {
			run, err = p.store.Run(ctx, id)
		}
		switch {
		case err != nil:
		case run == nil && on != nil:
			err = fmt.Errorf("nothing of %q had been published by the end of %s; `noctua runs` lists what was", name, on)
		case run == nil:
			err = fmt.Errorf("there is no run %d; `noctua runs` lists them", id)
		case !run.HasResult:
			err = fmt.Errorf("run %d is %s, and has no result", id, run.Status)
		default:
			result, err = p.store.Result(ctx, run.ID)
		}
		return err
	})
	return result, err
}

var statusTones = map[store.Status]grid.Tone{
	store.Published: grid.Good, store.Failed: grid.Bad, store.Waiting: grid.Caution, store.Held: grid.Bad, store.Retrying: grid.Caution, store.Superseded: grid.Muted, store.Cancelled: grid.Muted,
}

func textGrid(title string, headers ...string) *grid.Grid {
	g := &grid.Grid{Title: title}
	for _, header := range headers {
		g.Columns = append(g.Columns, grid.Column{Header: header, Left: true})
	}
	return g
}

// Document lays the history out.
func (h *History) Document() *grid.Document {
	const clock = "Mon 2006-01-02 15:04"
	runs, next := textGrid("Runs", "Run", "Of", "Slot", "As of", "Status", "Tries", "Took", "Delivered"), textGrid("Next", "Of", "Slot", "As of")
	d := &grid.Document{Data: textGrid("", "id", "kind", "name", "slot", "as_of", "status", "attempts", "definition_hash", "error")}
	for _, r := range h.Runs {
		slot, took, tries, delivered := r.Slot.In(h.zone).Format(clock), "", r.Attempts, 0
		if !r.Scheduled {
			slot += ", on request"
		} else if r.HasResult {
			took = fmt.Sprintf("%.1f s", float64(r.ComputeMillis)/1000)
		}
		for _, delivery := range r.Deliveries {
			if tries = max(tries, delivery.Attempts); delivery.Status == store.Published {
				delivered++
			}
		}
		row := grid.TextRow(fmt.Sprint(r.ID), r.Kind+" "+r.Name, slot, r.AsOf.String(), string(r.Status), fmt.Sprint(tries), took, fmt.Sprintf("%d of %d", delivered, len(r.Deliveries)))
		if row.Cells[4].Tone = statusTones[r.Status]; r.Error != "" {
			row.Cells[4].Footnotes = d.Cite(r.Error)
		}
		runs.Rows = append(runs.Rows, row)
		d.Data.Rows = append(d.Data.Rows, grid.TextRow(fmt.Sprint(r.ID), r.Kind, r.Name, r.Slot.Format(time.RFC3339), r.AsOf.String(), string(r.Status), fmt.Sprint(r.Attempts), r.DefinitionHash, r.Error))
	}
	for _, u := range h.Next {
		next.Rows = append(next.Rows, grid.TextRow(u.Kind+" "+u.Name, u.Slot.In(h.zone).Format(clock), u.AsOf.String()))
	}
	d.Grids = slices.DeleteFunc([]*grid.Grid{runs, next}, func(g *grid.Grid) bool { return len(g.Rows) == 0 })
	if d.Notes = []string{"Times are in " + h.zone.String() + "."}; len(runs.Rows) == 0 {
		d.Lead = []grid.Line{{Text: "Nothing has run yet. `noctua serve` and `noctua run` run the schedules."}}
	}
	return d
}
