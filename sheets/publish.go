package sheets

import (
	"context"
	"errors"
	"fmt"
	"slices"

	api "google.golang.org/api/sheets/v4"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// Edition is one run's result.
type Edition struct {
	// Owner names what is published, such as `report "weekly"`. A tab has one owner.
	Owner string
	// RunID tells this run from every other.
	RunID string
	// AsOf puts editions in order. Of one day's, the last to be published stays.
	AsOf calendar.Date
	// Force lets the edition replace a later one.
	Force     bool
	Documents []*grid.Document
}

// Publish replaces the target's tabs with the edition, together or not at all. It does not write a run
// that has landed already, and returns a *NewerError if the formatted tab shows a later edition. An error that a
// retry cannot mend has the method Final() bool.
func (c *Client) Publish(ctx context.Context, target Target, edition Edition) error {
	id, titles, err := target.resolve()
	if err != nil {
		return err
	}
	p := &publication{Client: c, spreadsheet: id, titles: titles, edition: edition, firstTurns: map[int64]int{}}
	if err := p.run(ctx); err != nil {
		return fmt.Errorf("spreadsheet %s: %w", id, err)
	}
	return nil
}

// Check proves that the spreadsheet can be read and changed, and that the tabs are free or the owner's.
// It leaves the spreadsheet as it was.
func (c *Client) Check(ctx context.Context, target Target, owner string) error {
	id, titles, err := target.resolve()
	if err != nil {
		return err
	}
	err = c.retry(ctx, func() error {
		s, err := c.survey(ctx, id, titles, owner)
		if err != nil {
			return err
		}
		probe := s.taken.takeAny()
		return c.write(ctx, id, []*api.Request{createMetadata(probe, &api.DeveloperMetadataLocation{Spreadsheet: true}, probeKey, owner), deleteMetadata(probe)})
	})
	if err != nil {
		return fmt.Errorf("spreadsheet %s: %w", id, err)
	}
	return nil
}

// publication is one call of Publish.
type publication struct {
	*Client
	spreadsheet string
	titles      []string
	edition     Edition
	// pages has the content for each title.
	pages []*page
	// firstTurns has each tab's turn when this call first saw it.
	firstTurns map[int64]int
	// staged lists the staging tabs of this call that may still exist.
	staged []int64
}

func (p *publication) run(ctx context.Context) (err error) {
	if p.edition.Owner == "" || p.edition.RunID == "" || len(p.edition.Documents) == 0 {
		return refuse("an edition needs an owner, a run id and a document")
	}
	if p.pages, err = layOut(p.edition, p.titles); err != nil {
		return err
	}
	unlock, err := p.lock(ctx, p.spreadsheet)
	if err != nil {
		return err
	}
	defer unlock()
	defer p.discardStaging(ctx)
	return p.retry(ctx, func() error { return p.attempt(ctx) })
}

var errContended = errors.New("the tab keeps changing between reading it and writing to it")

// attempt starts with a read, because a write that seemed to fail may have landed.
func (p *publication) attempt(ctx context.Context) error {
	const maxRebuilds = 3
	var rejected error
	var rejectedBasis string
	for rebuilds := 0; ; rebuilds++ {
		s, err := p.survey(ctx, p.spreadsheet, p.titles, p.edition.Owner)
		if err != nil {
			return err
		}
		p.staged = slices.DeleteFunc(p.staged, func(id int64) bool { return !slices.Contains(s.leftovers, id) })
		due, err := p.due(s)
		if err != nil || len(due) == 0 {
			return err
		}
		// A batch that was rejected though nothing had changed would only be rejected again.
		basis := s.basis(p.staged)
		if rejected != nil && basis == rejectedBasis {
			return rejected
		}
		if rebuilds > maxRebuilds {
			return errContended
		}
		if rejected, rejectedBasis = p.replace(ctx, s, due), basis; !isInvalid(rejected) {
			return rejected
		}
	}
}

// update is a page and the tab that it goes to.
type update struct {
	*place
	page *page
}

// due returns the tabs that the edition has yet to land on.
func (p *publication) due(s *survey) (due []update, err error) {
	for i, place := range s.places {
		if _, seen := p.firstTurns[place.id()]; !seen {
			p.firstTurns[place.id()] = place.turn()
		}
		switch m := place.marker; {
		case m != nil && m.RunID == p.edition.RunID:
		case m != nil && m.AsOf > p.edition.AsOf && !p.edition.Force:
			// Dated tabs can share one data tab, which keeps the latest.
			if i == 0 {
				return nil, &NewerError{AsOf: m.AsOf}
			}
		case m == nil || !p.hasLandedOn(place):
			due = append(due, update{place, p.pages[i]})
		}
	}
	return due, nil
}

// hasLandedOn finds a run that landed and has since been replaced. Force brings back such a run, though
// only once in a call.
func (p *publication) hasLandedOn(place *place) bool {
	for _, r := range receiptsOf(place.tab) {
		if r.Run == digest(p.edition.RunID) && (!p.edition.Force || r.Turn > p.firstTurns[place.id()]) {
			return true
		}
	}
	return false
}

// replace sends the one batch that changes what people see.
func (p *publication) replace(ctx context.Context, s *survey, due []update) error {
	var before, content, after []*api.Request
	cells := s.cells
	for _, u := range due {
		before = slices.Concat(before, u.makeRoom(), u.stamp(p.edition, s.taken), u.wipe())
		content = append(content, u.page.fill(u.id())...)
		after = append(after, u.page.finish(u.id())...)
		cells += u.addedCells()
	}
	if err := checkCells(cells); err != nil {
		return err
	}
	cleanup, frame := deleteTabs(s.leftovers), bytesOf(before...)+bytesOf(after...)
	if frame > batchRoom {
		return refuse("the charts, headings and row heights alone are more than Google takes in one update; show fewer segments or trends")
	}
	if fitting(content, batchRoom-frame) < len(content) {
		var err error
		if content, err = p.stage(ctx, s, due, cells); err != nil {
			return err
		}
		cleanup = nil
	}
	if err := p.write(ctx, p.spreadsheet, slices.Concat(before, content, after, cleanup)); err != nil {
		return err
	}
	p.staged = nil
	return nil
}

func checkCells(cells int64) error {
	if cells > maxCells {
		return refuse("publishing would take the spreadsheet to %s, and Google allows %s, empty ones included; delete old tabs, or use another spreadsheet",
			grid.Plural(cells, "cell"), grid.Integer.Apply(maxCells))
	}
	return nil
}
