package web

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/oauth2"

	"github.com/noctua-metrics/noctua/internal/app"
)

const (
	signInPath   = "/auth/sign-in"
	callbackPath = "/auth/callback"
	signOutPath  = "/auth/sign-out"

	sessionCookie = "noctua-session"
	attemptCookie = "noctua-sign-in"
	// attemptTime is how long a person has at the provider.
	attemptTime = 15 * time.Minute
	// maxReturnBytes keeps the attempt's cookie under the 4 KB that browsers take.
	maxReturnBytes = 3000

	visitorKey = "visitor"
)

// openRoutes are the only ones that need no sign-in.
var openRoutes = []string{"/assets/:name", healthPath, signInPath, callbackPath, signOutPath}

func (s *server) routeSignIn(router gin.IRouter) {
	settings := s.service.Server()
	if settings == nil || settings.OIDC == nil {
		return
	}
	s.provider = &provider{OIDC: settings.OIDC, callback: settings.URL.String() + callbackPath}
	for route, handler := range map[[2]string]func(*request) error{
		{http.MethodGet, signInPath}: startSignIn, {http.MethodGet, callbackPath}: finishSignIn, {http.MethodPost, signOutPath}: signOut,
	} {
		router.Handle(route[0], route[1], func(c *gin.Context) {
			r := s.bare(c)
			if err := handler(r); err != nil {
				r.refuse(err)
			}
		})
	}
}

// identify finds out who is asking, for any route that is not open.
func (s *server) identify(c *gin.Context) error {
	if slices.Contains(openRoutes, c.FullPath()) {
		return nil
	}
	credentials := app.Credentials{Token: c.GetHeader("X-API-Key"), Session: s.cookie(c, sessionCookie)}
	if scheme, token, _ := strings.Cut(c.GetHeader("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		credentials.Token = strings.TrimSpace(token)
	}
	visitor, err := s.service.Identify(c.Request.Context(), credentials)
	if err == nil {
		c.Set(visitorKey, visitor)
	}
	return err
}

// visitor returns whom the guard let in.
func (s *server) visitor(c *gin.Context) (app.Visitor, error) {
	if visitor, ok := c.Value(visitorKey).(app.Visitor); ok {
		return visitor, nil
	}
	return app.Visitor{}, app.Errorf(app.Internal, "%s is an open route, so it has no visitor", c.FullPath())
}

type signInView struct{ Title, Message, Link string }

// refuse is fail, but offers a person who has not signed in the way to do so.
func (r *request) refuse(err error) {
	code, path := app.CodeOf(err), r.Request.URL.Path
	if code == app.Unauthenticated {
		r.Header("WWW-Authenticate", `Bearer realm="noctua"`)
	}
	signingIn := path == signInPath || path == callbackPath
	if r.server.provider == nil || r.isAPI() || code != app.Unauthenticated && !signingIn {
		r.fail(err)
		return
	}
	view, back := signInView{Title: "Sign in to Noctua"}, "/"
	if signingIn {
		view.Title, view.Message = "You are not signed in", r.failureOf(err).Message
	} else if r.Request.Method == http.MethodGet && !r.isPart() {
		back = r.Request.URL.RequestURI()
	}
	if err := r.offerSignIn(statuses[code], view, back); err != nil {
		r.fail(err)
	}
}

func (r *request) offerSignIn(status int, view signInView, back string) error {
	// The link is absolute, since the provider sends people back to that host, and the cookie must be there.
	view.Link = r.server.service.Server().URL.String() + signInPath + "?return=" + url.QueryEscape(back)
	return r.showStatus(status, "signin", page{Title: view.Title, Content: view})
}

// localPath returns a path of this site, or else its home page.
func localPath(path string) string {
	odd := func(r rune) bool { return r <= ' ' || r > '~' || r == '\\' }
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.HasPrefix(path, "/auth/") || strings.ContainsFunc(path, odd) || len(url.QueryEscape(path)) > maxReturnBytes {
		return "/"
	}
	return path
}

func startSignIn(r *request) error {
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	address, err := r.server.provider.signInURL(r.ctx, state, nonce, verifier)
	if err != nil {
		return r.providerFault(err)
	}
	attempt := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}, "return": {localPath(r.Query("return"))}}
	r.setCookie(attemptCookie, attempt.Encode(), attemptTime)
	r.Redirect(http.StatusSeeOther, address)
	return nil
}

func finishSignIn(r *request) error {
	attempt, _ := url.ParseQuery(r.server.cookie(r.Context, attemptCookie)) // what cannot be read has no state
	if state := attempt.Get("state"); state == "" || state != r.Query("state") {
		return app.Errorf(app.Invalid, "this sign-in did not start in this browser, or took too long; start again")
	}
	r.setCookie(attemptCookie, "", -time.Second)
	if refusal := r.Query("error"); refusal != "" {
		return app.Errorf(app.Forbidden, "the provider refused: %s", cmp.Or(r.Query("error_description"), refusal))
	}
	person, err := r.server.provider.person(r.ctx, r.Query("code"), attempt.Get("nonce"), attempt.Get("verifier"))
	if err != nil {
		return r.providerFault(err)
	}
	secret, err := r.server.service.SignIn(r.ctx, person)
	if err != nil {
		r.server.Log.Warn("sign-in refused", "email", person.Email, "reason", err)
		return err
	}
	r.server.Log.Info("signed in", "email", person.Email)
	r.setCookie(sessionCookie, secret, r.server.provider.Session)
	r.Redirect(http.StatusSeeOther, r.server.service.Server().URL.String()+localPath(attempt.Get("return")))
	return nil
}

// providerFault keeps what the provider said, which can hold secrets, from a visitor who is not yet known.
func (r *request) providerFault(err error) error {
	if app.CodeOf(err) == app.Forbidden {
		return err
	}
	r.server.Log.Error("sign-in failed", "reason", err)
	return app.Errorf(app.Unauthenticated, "the provider could not be reached, or its answer did not hold up; the server's log has the details")
}

func signOut(r *request) error {
	if err := r.server.service.SignOut(r.ctx, r.server.cookie(r.Context, sessionCookie)); err != nil {
		return err
	}
	r.setCookie(sessionCookie, "", -time.Second)
	return r.offerSignIn(http.StatusOK, signInView{Title: "You have signed out"}, "/")
}
