package web

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/loopback"
)

// Limits on one request, set above real use.
const (
	maxBodyBytes   = 1 << 20
	maxHeaderBytes = 128 << 10 // with the URL
	bodyTime       = 30 * time.Second
)

var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
	"Cache-Control":                "no-store",
}

// guard comes before every route, and refuses what no route should see.
func (s *server) guard(c *gin.Context) {
	for name, value := range safetyHeaders {
		c.Header(name, value)
	}
	if s.isHTTPS() {
		c.Header("Strict-Transport-Security", "max-age=31536000")
	}
	err := s.checkHost(c.Request)
	if err == nil && s.origins.Check(c.Request) != nil {
		err = app.Errorf(app.Forbidden, "a request from another site cannot change anything here")
	}
	if err == nil {
		err = s.identify(c)
	}
	if err == nil {
		err = readBody(c)
	}
	if err != nil {
		s.bare(c).refuse(err)
		c.Abort()
	}
}

// checkHost stops a page elsewhere from reading this server by pointing its own name at this machine.
func (s *server) checkHost(r *http.Request) error {
	host := strings.ToLower((&url.URL{Host: r.Host}).Hostname())
	if settings := s.service.Server(); settings != nil {
		// Nobody can point an address elsewhere, and probes and proxies use them.
		if address, _ := netip.ParseAddr(host); host == settings.URL.Hostname() || address.IsValid() || loopback.Is(host) {
			return nil
		}
		return app.Errorf(app.Forbidden, "this server does not answer as %q; use its `url`, and have any proxy pass the Host header on", host)
	}
	if !loopback.Is(host) {
		return app.Errorf(app.Forbidden, "this server answers only as localhost, not as %q; to share it, set up sign-in (see docs/server.md)", host)
	}
	if slices.ContainsFunc(proxyHeaders, func(name string) bool { return r.Header.Get(name) != "" }) {
		return app.Errorf(app.Forbidden, "this request came through a proxy; to share the server, set up sign-in (see docs/server.md)")
	}
	return nil
}

var proxyHeaders = []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-Ip"}

// readBody takes in the whole body, so that no handler can act on a part of one. It also lets the server
// notice a client that leaves, which it looks for only once the body has ended.
func readBody(c *gin.Context) error {
	limit := int64(maxBodyBytes)
	if isPush(c.Request) {
		limit = maxPushBodyBytes
	}
	tooLarge := app.Errorf(app.TooLarge, "the request's body is larger than %d MB, which is the limit", limit>>20)
	switch length := c.Request.ContentLength; {
	case length == 0:
		return nil
	case length > limit:
		c.Header("Connection", "close")
		return tooLarge
	}
	connection := http.NewResponseController(c.Writer)
	_ = connection.SetReadDeadline(time.Now().Add(bodyTime)) // only a test's recorder has none
	body, err := io.ReadAll(http.MaxBytesReader(c.Writer, c.Request.Body, limit))
	if err != nil {
		c.Header("Connection", "close")
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			return tooLarge
		}
		return app.Errorf(app.Invalid, "the request's body did not arrive whole within %s", bodyTime)
	}
	_ = connection.SetReadDeadline(time.Time{})
	c.Request.Body = io.NopCloser(bytes.NewReader(body))
	return nil
}
