package web

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/noctua-metrics/noctua/internal/app"
)

var statuses = map[app.Code]int{
	app.Invalid: http.StatusBadRequest, app.Unauthenticated: http.StatusUnauthorized, app.Forbidden: http.StatusForbidden, app.NotFound: http.StatusNotFound,
	app.Conflict: http.StatusConflict, app.TooLarge: http.StatusRequestEntityTooLarge, app.Failed: http.StatusUnprocessableEntity, app.Cancelled: statusClientLeft,
	app.Busy: http.StatusTooManyRequests, app.TimedOut: http.StatusGatewayTimeout, app.Internal: http.StatusInternalServerError,
}

// statusClientLeft is what logs usually show for a request that nobody waited for.
const statusClientLeft = 499

var failureTitles = map[app.Code]string{
	app.Invalid: "That request cannot be answered", app.Unauthenticated: "Sign in first", app.Forbidden: "You may not do that", app.NotFound: "Not found",
	app.TooLarge: "That is too large", app.Busy: "The server is busy", app.TimedOut: "That took too long",
}

const ownFault = "Noctua has a fault of its own; the server's log has the details."

type failure struct {
	Code    app.Code `json:"code"`
	Message string   `json:"message"`
}

// Title returns a heading for the failure.
func (f failure) Title() string { return cmp.Or(failureTitles[f.Code], "That did not work") }

// failureOf returns what a visitor is told of an error.
func (r *request) failureOf(err error) failure {
	f := failure{app.CodeOf(err), app.Message(err)}
	if f.Code == app.Internal {
		r.server.Log.Error(f.Message, "path", r.Request.URL.Path)
		f.Message = ownFault
	}
	return f
}

func (r *request) fail(err error) {
	if pending, ok := errors.AsType[*app.Pending](err); ok {
		err = r.showStatus(r.accept(), "pending", page{Title: "Working it out", Content: pendingView{pending, r.view.Asked.UnixMicro()}})
	} else {
		f := r.failureOf(err)
		if f.Code == app.Busy {
			r.Header("Retry-After", "1")
		}
		switch {
		case r.isOFREP():
			err = r.failEvaluation(err, f)
		case r.isAPI():
			err = r.json(statuses[f.Code], errorAnswer{f})
		default:
			err = r.showStatus(statuses[f.Code], "failure", page{Title: f.Title(), Crumbs: crumbs(r.section()), Content: f})
		}
	}
	if err != nil {
		r.server.Log.Error(err.Error(), "path", r.Request.URL.Path)
		r.String(http.StatusInternalServerError, ownFault)
	}
}

type errorAnswer struct {
	Error failure `json:"error"`
}
