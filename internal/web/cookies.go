package web

import (
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
)

func (s *server) isHTTPS() bool {
	return s.service.Server() != nil && s.service.Server().URL.Scheme == "https"
}

// cookieName adds, where it can, the prefix with which browsers let no other host set a cookie.
func (s *server) cookieName(name string) string {
	if s.isHTTPS() {
		return "__Host-" + name
	}
	return name
}

func (s *server) cookie(c *gin.Context, name string) string {
	if cookie, err := c.Request.Cookie(s.cookieName(name)); err == nil {
		return cookie.Value
	}
	return ""
}

func (r *request) setCookie(name, value string, life time.Duration) {
	http.SetCookie(r.Writer, &http.Cookie{
		Name: r.server.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()), Secure: r.server.isHTTPS(), HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}
