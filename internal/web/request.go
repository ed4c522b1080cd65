package web

import (
	"bytes"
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
		r := s.bare(c)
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

func (r *request) isAPI() bool {
	return strings.HasPrefix(r.Request.URL.Path, "/api/") || strings.HasPrefix(r.Request.URL.Path, "/-/") || r.isOFREP()
}

func isPending(err error) bool { return errors.As(err, new(*app.Pending)) }

// accept tells the page's script when its visitor first asked, and returns the status of a pending answer.
func (r *request) accept() int {
	r.Header(askedHeader, strconv.FormatInt(r.view.Asked.UnixMicro(), 10))
	return http.StatusAccepted
}

func (r *request) isEditor() bool { return r.view.Visitor.Role == app.Editor }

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

// wholeNumber reads a request's field that must be one.
func wholeNumber(field, text string) (int64, error) {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil || number < 0 {
		return 0, app.Errorf(app.Invalid, "%s: %q is not a whole number", field, text)
	}
	return number, nil
}

// bare is a request with no view of the project.
func (s *server) bare(c *gin.Context) *request {
	return &request{Context: c, ctx: c.Request.Context(), server: s}
}
