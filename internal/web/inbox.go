package web

import (
	"net/http"

	"github.com/noctua-metrics/noctua/internal/app"
)

func inboxPage(r *request) error {
	paging, err := r.askedPage(entriesPerPage)
	if err != nil {
		return err
	}
	inbox, err := r.view.Inbox(r.ctx, paging)
	if err != nil {
		return err
	}
	return r.show("inbox", page{Title: "Inbox", Content: struct {
		app.Inbox
		wallClock
		Pager pager
	}{inbox, r.clock(), r.pager(paging, len(inbox.Notices), inbox.Total)}})
}

func submitRead(r *request) error {
	through, err := wholeNumber("through", r.PostForm("through"))
	if err == nil {
		err = r.view.ReadNotices(r.ctx, through)
	}
	if err == nil {
		r.Redirect(http.StatusSeeOther, "/inbox")
	}
	return err
}
