// Package web is the door for browsers and programs: it parses a request, calls package app, and shows
// the result as a page or as JSON.
package web

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/noctua-metrics/noctua/internal/app"
)

// Options configure a server.
type Options struct {
	Log *slog.Logger
}

type server struct {
	Options
	service  *app.Service
	meters   *meters
	origins  http.CrossOriginProtection
	provider *provider // nil where people do not sign in
}

// Handler returns the pages and the API of a service.
func Handler(service *app.Service, options Options) http.Handler {
	gin.SetMode(gin.ReleaseMode)
	s := &server{Options: options, service: service, meters: newMeters(service)}
	if settings := service.Server(); settings != nil {
		_ = s.origins.AddTrustedOrigin(settings.URL.String()) // for a proxy that rewrites Host; it is a scheme and a host
	}
	router := gin.New()
	router.UseEscapedPath = true         // a name can hold a slash
	router.RedirectTrailingSlash = false // gin would answer those before the guard
	router.UnescapePathValues = false    // gin would read a plus sign as a space
	router.Use(s.observe, s.guard, unescapePath)
	router.GET("/assets/:name", serveAsset)
	router.NoRoute(s.handle(func(r *request) error { return app.Errorf(app.NotFound, "there is nothing at %s", r.Request.URL.Path) }))
	s.routeSignIn(router)
	s.routeHome(router)
	s.routeExperiments(router)
	s.routeReports(router)
	s.routeMetrics(router)
	s.routeExplorer(router)
	s.routeRuns(router)
	s.routeCatalog(router)
	router.GET("/sources", s.page(sourcesPage))
	router.GET("/builds", s.page(buildsPage))
	router.GET("/refresh", s.handle(refresh))
	s.routeAPI(router)
	return router
}

func unescapePath(c *gin.Context) {
	for i, param := range c.Params {
		c.Params[i].Value, _ = url.PathUnescape(param.Value) // package url escaped it
	}
}

// shutdownTime is how long the requests under way get to finish.
const shutdownTime = 10 * time.Second

// Serve answers requests until ctx ends.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: maxHeaderBytes}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTime)
	defer cancel()
	if err := server.Shutdown(ctx); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
