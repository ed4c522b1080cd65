package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/render"
)

// request is one request, with the project as its visitor may see it.
type request struct {
	*gin.Context
	ctx    context.Context
	view   *app.View
	server *server
}

// handle adapts a handler. Whatever error it returns is answered in the form that its path calls for.
func (s *server) handle(handler func(*request) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		r := &request{Context: c, ctx: c.Request.Context(), server: s}
		visitor, err := s.visitor(c)
		if err == nil {
			r.view, err = s.service.View(r.ctx, visitor)
		}
		if err == nil {
			r.noteRefresh()
			err = handler(r)
		}
		if err != nil {
			r.fail(err)
		}
	}
}

const (
	// pagePatience is how long a page waits for a result before it shows progress.
	pagePatience = 800 * time.Millisecond
	// askedHeader carries, from a page that shows progress, when its visitor first asked.
	askedHeader = "Noctua-Asked"
)

// page is handle for a page, or a part of one. While its results are pending, it shows their progress.
func (s *server) page(handler func(*request) error) gin.HandlerFunc {
	return s.handle(func(r *request) error {
		r.view.Patience = pagePatience
		if micros, err := strconv.ParseInt(r.GetHeader(askedHeader), 10, 64); err == nil && micros < r.view.Asked.UnixMicro() {
			r.view.Asked = time.UnixMicro(micros)
			r.noteRefresh()
		}
		return handler(r)
	})
}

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

type failure struct {
	Code    app.Code `json:"code"`
	Message string   `json:"message"`
}

// Title returns a heading for the failure.
func (f failure) Title() string { return cmp.Or(failureTitles[f.Code], "That did not work") }

func (r *request) isAPI() bool {
	return strings.HasPrefix(r.Request.URL.Path, "/api/") || strings.HasPrefix(r.Request.URL.Path, "/-/") || r.isOFREP()
}

// failureOf returns what a visitor is told of an error.
func (r *request) failureOf(err error) failure {
	f := failure{app.CodeOf(err), app.Message(err)}
	if f.Code == app.Internal {
		r.server.Log.Error(f.Message, "path", r.Request.URL.Path)
		f.Message = "Noctua has a fault of its own; the server's log has the details."
	}
	return f
}

func isPending(err error) bool { return errors.As(err, new(*app.Pending)) }

// accept tells the page's script when its visitor first asked, and returns the status of a pending answer.
func (r *request) accept() int {
	r.Header(askedHeader, strconv.FormatInt(r.view.Asked.UnixMicro(), 10))
	return http.StatusAccepted
}

func (r *request) isEditor() bool { return r.view.Visitor.Role == app.Editor }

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
		r.String(http.StatusInternalServerError, "Noctua has a fault of its own; the server's log has the details.")
	}
}

type pendingView struct {
	*app.Pending
	Asked int64
}

// send draws a whole answer before any of it goes out, so that a fault never leaves half of one.
func (r *request) send(status int, contentType string, draw func(*bytes.Buffer) error) error {
	var body bytes.Buffer
	if err := draw(&body); err != nil {
		return app.Errorf(app.Internal, "draw the answer: %w", err)
	}
	r.sayWhenComputed()
	r.Data(status, contentType, body.Bytes())
	return nil
}

func (r *request) json(status int, value any) error {
	return r.send(status, "application/json; charset=utf-8", func(w *bytes.Buffer) error { return render.JSON(w, value) })
}

// date reads a parameter of the URL that is a day, or nothing.
func (r *request) date(name string) (*calendar.Date, error) {
	return app.ParseDay(name, r.Query(name))
}
