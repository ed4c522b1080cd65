package app

import (
	"cmp"
	"context"
	"time"

	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/store"
)

// Notice is news of something that the visitor follows or owns.
type Notice struct {
	ID     int64      `json:"id"`
	Node   catalog.ID `json:"node"`
	Cause  catalog.ID `json:"cause,omitempty" doc:"What it rests on, where the news is of that"`
	Title  string     `json:"title"`
	Text   string     `json:"text,omitempty"`
	At     time.Time  `json:"at"`
	IsRead bool       `json:"read"`
}

// Inbox is a page of the visitor's notices, the latest first.
type Inbox struct {
	Notices []Notice `json:"notices"`
	Total   int      `json:"total"`
	Unread  int      `json:"unread"`
}

func shows(g *catalog.Graph, n *store.Notice) bool {
	return g.Has(catalog.ID(n.Node)) && g.Has(catalog.ID(cmp.Or(n.Cause, n.Node)))
}

// Inbox returns the visitor's notices, but for those about what is now hidden from them.
func (v *View) Inbox(ctx context.Context, paging Paging) (Inbox, error) {
	return inPage(ctx, v, paging, func(g *catalog.Graph, page catalog.Page) (Inbox, error) {
		inbox := Inbox{Notices: []Notice{}}
		you, err := v.knownAs(ctx, g)
		if err = cmp.Or(err, v.service.noteChanges(ctx)); err != nil {
			return inbox, err
		}
		all, err := v.service.store.Notices(ctx, string(you.ID), string(v.Visitor.person()))
		for _, n := range all {
			if !v.SeesEverything() && !shows(g, n) {
				continue
			}
			if inbox.Total >= page.Offset && len(inbox.Notices) < page.Limit {
				inbox.Notices = append(inbox.Notices, Notice{n.ID, catalog.ID(n.Node), catalog.ID(n.Cause), n.Title, n.Text, n.At.Time, n.IsRead})
			}
			if inbox.Total++; !n.IsRead {
				inbox.Unread++
			}
		}
		return inbox, err
	})
}

// ReadNotices marks the visitor's notices as read, up to the latest that they were shown.
func (v *View) ReadNotices(ctx context.Context, through int64) error {
	return v.inCatalog(ctx, func(g *catalog.Graph) error {
		you, err := v.knownAs(ctx, g)
		if err != nil {
			return err
		}
		return v.service.store.ReadNotices(ctx, string(you.ID), string(v.Visitor.person()), through)
	})
}
