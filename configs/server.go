package configs

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/internal/loopback"
)

// Server says how a project is shared. With one, every visitor needs a token or a session.
type Server struct {
	// URL is the scheme and host at which visitors reach it.
	URL *url.URL
	// OIDC is nil where only programs visit.
	OIDC *OIDC
}

// OIDC is an OpenID Connect provider, and who of its people may sign in.
type OIDC struct {
	Issuer, ClientID string
	ClientSecret     string // the name of the environment variable that holds it; empty for a public client
	Scopes           []string
	GroupsClaim      string
	// A person needs one of the Domains, which are in lower case, or one of the Groups.
	Domains, Groups []string
	// Editors are groups and e-mail addresses.
	Editors []string
	Session time.Duration
}

const defaultSession = 12 * time.Hour

// Admits reports whether a person with a verified address may sign in.
func (o *OIDC) Admits(email string, groups []string) bool {
	at := strings.LastIndexByte(email, '@')
	return at > 0 && slices.Contains(o.Domains, lowerASCII(email[at+1:])) || shareAny(o.Groups, groups)
}

// MakesEditor reports whether a person is one of the editors.
func (o *OIDC) MakesEditor(email string, groups []string) bool {
	return shareAny(o.Editors, groups) || slices.ContainsFunc(o.Editors, func(editor string) bool { return lowerASCII(editor) == lowerASCII(email) })
}

// lowerASCII leaves alone the letters that only fold to ASCII, such as the kelvin sign.
func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, text)
}

var serverKey = regexp.MustCompile(`(?im)^[^#\n]*\bserver["']?\s*:`)

// MayHaveServer reports whether the noctua.yaml in dir, however broken, might be meant to have a `server`.
func MayHaveServer(dir string) bool {
	data, err := readFile(absolute(dir, FileName))
	return err != nil || serverKey.Match(data)
}

func (v value) server() *Server {
	if !v.given() {
		return nil
	}
	f := v.fields("server: {url: https://metrics.example.com}", "url", "oidc")
	address := f.need("url", "say where visitors reach the server, as in `url: https://metrics.example.com`")
	s := &Server{URL: address.secureURL(), OIDC: f.get("oidc").oidc()}
	if s.URL != nil {
		if strings.Trim(s.URL.Path, "/") != "" {
			address.refuse("the server cannot live under a path", "give it a host name of its own")
		}
		s.URL = &url.URL{Scheme: s.URL.Scheme, Host: strings.ToLower(s.URL.Host)}
	}
	return s
}

// secureURL reads an address to which secrets can be sent.
func (v value) secureURL() *url.URL {
	t := v.text()
	address, err := url.Parse(t.Value)
	switch {
	case !t.IsSet():
	case err != nil || address.Hostname() == "" || address.User != nil || address.RawQuery != "" || address.Fragment != "":
		v.refuse(fmt.Sprintf("`%s` is not a plain URL", v.key), "write it like https://name.example.com")
	case address.Scheme != "https" && (address.Scheme != "http" || !loopback.Is(address.Hostname())):
		v.refuse(fmt.Sprintf("`%s` would carry secrets in the clear", v.key), "start it with https://; only localhost can use http://")
	default:
		return address
	}
	return nil
}

func (v value) oidc() *OIDC {
	if !v.given() {
		return nil
	}
	f := v.fields("oidc: {issuer: https://login.example.com, client_id: noctua, domains: [example.com]}",
		"issuer", "client_id", "client_secret", "scopes", "groups_claim", "domains", "groups", "editors", "session")
	issuer := f.need("issuer", "give the provider's issuer URL")
	issuer.secureURL()
	o := &OIDC{
		Issuer: issuer.text().Value, ClientID: f.need("client_id", "give the id that the provider has for Noctua").literal().Value,
		Scopes: f.get("scopes").words(), GroupsClaim: cmp.Or(f.get("groups_claim").text().Value, "groups"),
		Groups: f.get("groups").words(), Editors: f.get("editors").words(), Session: cmp.Or(f.get("session").within(), defaultSession),
	}
	if f.has("client_secret") {
		o.ClientSecret = f.get("client_secret").secretName("this", "OIDC_SECRET")
	}
	for _, domain := range f.get("domains").words() {
		if o.Domains = append(o.Domains, lowerASCII(domain)); strings.ContainsAny(domain, "@*/ ") {
			f.get("domains").refuse(fmt.Sprintf("%q is not a domain", shorten(domain)), "write each in full, like example.com")
		}
	}
	if f.lacks("groups") {
		f.need("domains", "say who may sign in, with `domains: [example.com]` or `groups: [analysts]`")
	}
	return o
}
