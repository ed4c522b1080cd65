package web

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	computedHeader = "Noctua-Computed-At"
	// refreshCookie holds when its visitor last pressed Refresh. So a page's parts and downloads are new
	// too, and nobody else has to wait for them.
	refreshCookie = "noctua-refreshed"
	refreshLife   = 24 * time.Hour
)

// noteRefresh tells the view how new the visitor wants its results.
func (r *request) noteRefresh() {
	if strings.Contains(strings.ToLower(strings.Join(r.Request.Header.Values("Cache-Control"), ",")), "no-cache") {
		r.view.Refreshed = r.view.Asked
	} else if micros, err := strconv.ParseInt(r.server.cookie(r.Context, refreshCookie), 10, 64); err == nil {
		r.view.Refreshed = time.UnixMicro(micros)
	}
}

// refresh leads back to the page that the visitor was on.
func refresh(r *request) error {
	r.setCookie(refreshCookie, strconv.FormatInt(time.Now().UnixMicro(), 10), refreshLife)
	back := "/"
	if from, err := url.Parse(r.Request.Referer()); err == nil {
		back += strings.TrimLeft(from.RequestURI(), `/\`)
	}
	r.Redirect(http.StatusSeeOther, back)
	return nil
}

func (r *request) sayWhenComputed() {
	if r.view != nil && !r.view.ComputedAt.IsZero() {
		r.Header(computedHeader, r.view.ComputedAt.UTC().Format(time.RFC3339))
	}
}

type computedView struct {
	wallClock
	At time.Time
}

// computed is nil for a page with no result, or one from files, which is never out of date.
func (r *request) computed() *computedView {
	if r.view == nil || r.view.ComputedAt.IsZero() || !r.view.Project.Engine.IsSet() {
		return nil
	}
	return &computedView{r.clock(), r.view.ComputedAt}
}
