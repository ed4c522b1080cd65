package web

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/fixture"
)

// site is a project that is being served on loopback, at the fixtures' time.
type site struct {
	t       *testing.T
	dir     string
	url     string
	service *app.Service
	handler http.Handler
	// runDue is `noctua run` beside the server.
	runDue func() error
}

type siteSettings struct {
	Options
	limits app.Limits
	clock  func() time.Time
}

// newSite serves the project in a txtar archive, in which SITE_URL stands for its own address.
func newSite(t *testing.T, archive string, adjust ...func(*siteSettings)) *site {
	t.Helper()
	settings := siteSettings{Options{Log: slog.New(slog.DiscardHandler)}, app.DefaultLimits, func() time.Time { return fixture.Now }}
	for _, change := range adjust {
		change(&settings)
	}
	server := httptest.NewUnstartedServer(nil)
	dir := fixture.Dir(t, strings.ReplaceAll(archive, "SITE_URL", "http://"+server.Listener.Addr().String()))
	options := func() app.Options {
		return app.Options{Now: settings.clock(), Clock: settings.clock, Log: settings.Log}
	}
	service, err := app.NewService(t.Context(), dir, options(), settings.limits)
	if err != nil {
		t.Fatal(err)
	}
	server.Config.Handler = Handler(service, settings.Options)
	server.Start()
	t.Cleanup(func() {
		server.Close()
		if err := service.Close(); err != nil {
			t.Error(err)
		}
	})
	return &site{t, dir, server.URL, service, server.Config.Handler, func() error { return app.RunDue(t.Context(), dir, options()) }}
}

type answer struct {
	status int
	header http.Header
	body   string
}

// ask sends a request, with headers given as names and values in turn. Like the pages' script, it waits out a pending result.
func (s *site) ask(method, path, body string, headers ...string) answer {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.url+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close() //nolint:errcheck // only read
	text, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	if asked := response.Header.Get(askedHeader); asked != "" {
		return s.ask(method, path, body, append(headers, askedHeader, asked)...)
	}
	return answer{response.StatusCode, response.Header, string(text)}
}

// get returns the body of an answer that must succeed.
func (s *site) get(path string, headers ...string) string {
	s.t.Helper()
	a := s.ask(http.MethodGet, path, "", headers...)
	if a.status != http.StatusOK {
		s.t.Fatalf("GET %s: status %d: %s", path, a.status, a.body)
	}
	return a.body
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}
