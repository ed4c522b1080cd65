package web

import (
	"cmp"
	"encoding/json"
	"net/url"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// storedResult is an edition's JSON as it was delivered, and its layout.
type storedResult struct {
	json.RawMessage
	documents []*grid.Document
}

func (s storedResult) layout() []*grid.Document { return s.documents }

func editionPage(r *request) error {
	run, err := r.runView()
	if err != nil {
		return err
	}
	edition, err := r.view.Edition(r.ctx, run.ID)
	if err != nil {
		return err
	}
	if r.Query("format") != "" {
		return r.download(run.Name+"-"+run.AsOf.String(), storedResult{edition.Result, edition.Documents})
	}
	v := struct {
		runView
		Title, Subtitle string
		Documents       []*grid.Document
		Downloads       []link
	}{runView: run, Downloads: downloadLinks(r.Request.URL.EscapedPath(), url.Values{})}
	for _, d := range edition.Documents {
		v.Title, v.Subtitle, v.Documents = cmp.Or(v.Title, d.Title), cmp.Or(v.Subtitle, d.Subtitle), append(v.Documents, untitled(d))
	}
	return r.show("edition", page{Title: v.Title + ", as of " + run.AsOf.String(), Section: "/" + run.Kind + "s", Content: v})
}
