package web

import (
	"bytes"
	"mime"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/internal/render"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/reports"
	"github.com/noctua-metrics/noctua/scorecard"
)

// An answer that has either kind of layout can be had as a file.
type (
	documented interface{ Document() *grid.Document }
	laidOut    interface{ layout() []*grid.Document }
)

const (
	arrowType = "application/vnd.apache.arrow.stream"
	// notesHeader counts the caveats that a CSV has no place for.
	notesHeader = "Noctua-Notes"
	// failedHeader counts the sources that failed. A whole answer has none.
	failedHeader = "Noctua-Failed-Sources"
)

var fileFormats = []string{"csv", "xlsx", "markdown", "html"}

var downloadTypes = map[string]struct{ ending, contentType string }{
	"csv": {".csv", "text/csv; charset=utf-8"}, "markdown": {".md", "text/markdown; charset=utf-8"}, "html": {".html", "text/html; charset=utf-8"},
	"xlsx": {".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"},
}

// download answers a page's link with a value that has a layout, in the format that was asked for.
func (r *request) download(name string, value any) error {
	format, err := r.format(fileFormats)
	if err != nil {
		return err
	}
	return r.answerAs(format, name, value)
}

func mediaType(format string) string {
	if format == "arrow" {
		return arrowType
	}
	name, _, _ := strings.Cut(downloadTypes[format].contentType, ";")
	return name
}

// format returns the one that was asked for. Browsers accept HTML first, so only the parameter picks that.
func (r *request) format(offered []string) (string, error) {
	if format := r.Query("format"); format == "json" || slices.Contains(offered, format) {
		return format, nil
	} else if format != "" {
		return "", app.Errorf(app.Invalid, "unknown format %q; choose from json, %s", format, strings.Join(offered, ", "))
	}
	first, _, _ := strings.Cut(r.GetHeader("Accept"), ",")
	accepted, _, _ := mime.ParseMediaType(first) // any other gets JSON
	for _, format := range offered {
		if format != "html" && mediaType(format) == accepted {
			return format, nil
		}
	}
	return "json", nil
}

func (r *request) answerAs(format, name string, value any) error {
	if failed := failuresOf(value).Sources(); len(failed) > 0 {
		r.Header(failedHeader, strconv.Itoa(len(failed)))
	}
	switch format {
	case "json":
		return r.json(http.StatusOK, value)
	case "arrow":
		return r.send(http.StatusOK, arrowType, func(w *bytes.Buffer) error { return value.(*metrics.Result).WriteArrow(w) })
	}
	var documents []*grid.Document
	if several, ok := value.(laidOut); ok {
		documents = several.layout()
	} else {
		documents = append(documents, value.(documented).Document())
	}
	notes := 0
	for _, d := range documents {
		notes += len(d.Notes)
	}
	r.Header(notesHeader, strconv.Itoa(notes))
	file := downloadTypes[format]
	return r.send(http.StatusOK, file.contentType, func(w *bytes.Buffer) error {
		err := render.Draw(w, format, documents...)
		if err == nil {
			r.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name + file.ending}))
		}
		return err
	})
}

func failuresOf(answer any) metrics.Failures {
	switch answer := answer.(type) {
	case *metrics.Result:
		return answer.Failures
	case *reports.Report:
		return answer.Failures
	case exploreAnswer:
		return answer.Failures
	case scorecardList:
		return scorecard.FailuresOf(answer.Scorecards)
	}
	return nil
}
