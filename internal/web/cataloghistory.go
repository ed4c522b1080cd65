package web

import (
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/grid"
)

type changeView struct {
	catalog.Change
	wallClock
}

func (r *request) changeViews(changes []catalog.Change) (views []changeView) {
	for _, change := range changes {
		views = append(views, changeView{change, r.clock()})
	}
	return views
}

// What says what happened, but for the values.
func (c changeView) What() string {
	subject := grid.Capitalised(string(c.Field))
	switch {
	case c.Field == catalog.ExistenceField && c.Column != "":
		subject = "Column " + c.Column
	case c.Field == catalog.ExistenceField:
		subject = grid.Capitalised(string(c.Node.Kind))
	case c.Column != "":
		subject += " of " + c.Column
	}
	switch {
	case c.Old == "" && c.New != "":
		return subject + " added"
	case c.New == "" && c.Old != "":
		return subject + " removed"
	}
	return subject + " changed"
}

// difference is the lines that a change took out and put in, between some that it left.
type difference struct{ Before, Removed, Added, After []string }

const contextLines = 2

// Difference is nil where there are no values to show.
func (c changeView) Difference() *difference {
	if c.Field == catalog.ExistenceField || c.Old == c.New {
		return nil
	}
	lines := func(text string) []string {
		return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return line == "" })
	}
	old, now := lines(c.Old), lines(c.New)
	head, tail := 0, 0
	for head < min(len(old), len(now)) && old[head] == now[head] {
		head++
	}
	for head+tail < min(len(old), len(now)) && old[len(old)-1-tail] == now[len(now)-1-tail] {
		tail++
	}
	return &difference{old[max(head-contextLines, 0):head], old[head : len(old)-tail], now[head : len(now)-tail], old[len(old)-tail:][:min(tail, contextLines)]}
}

const changesPerPage = 50

func historyPage(r *request) error {
	paging, err := r.askedPage(changesPerPage)
	if err != nil {
		return err
	}
	v, err := r.nodeView()
	if err != nil {
		return err
	}
	changes, err := r.view.History(r.ctx, v.ID, paging)
	if err != nil {
		return err
	}
	// The total is not known, but a full page may have another after it.
	v.Changes, v.Pager = r.changeViews(changes), r.pager(paging, len(changes), paging.Offset()+len(changes)+len(changes)/changesPerPage)
	v.Pager.Total = 0
	return r.showPart("node_history", page{Title: "History of " + v.Title(), Crumbs: v.Trail()}, v)
}
