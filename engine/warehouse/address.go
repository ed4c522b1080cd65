package warehouse

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/noctua-metrics/noctua/internal/loopback"
)

// product is what differs between the URLs of Trino and PostgreSQL.
type product struct {
	kind, name string
	form       string
	pathParts  int
	options    []string // besides commonOptions
	open       func(*address, *meter) (driver, error)
}

var (
	trinoProduct = &product{
		kind: "trino", name: "Trino", form: "trino://user:password@host:port/catalog/schema", pathParts: 2,
		options: []string{"token", "token_file", "source", "client_tags", sessionPrefix + "NAME"}, open: openTrino,
	}
	postgresProduct = &product{
		kind: "postgres", name: "PostgreSQL", form: "postgres://user:password@host:port/database", pathParts: 1,
		options: []string{"application_name", "channel_binding", "search_path", "work_mem"}, open: openPostgres,
	}
	products = map[string]*product{"trino": trinoProduct, "postgres": postgresProduct, "postgresql": postgresProduct}

	commonOptions = []string{
		"user", "password", "password_file", "sslmode", "sslrootcert", "sslcert", "sslkey",
		"connect_timeout", "query_timeout", "max_queries", "retries",
	}
)

// sessionPrefix starts the options that are Trino's session properties.
const sessionPrefix = "session."

const encodingFix = "in a user, password or option write @ as %40, / as %2F, ? as %3F, # as %23, & as %26, a space as %20 and % as %25"

// address is a warehouse's URL, checked.
type address struct {
	product    *product
	user       string
	host, port string
	path       []string
	options    map[string]string

	connectTimeout, queryTimeout time.Duration
	maxQueries, retries          int
}

// parseAddress quotes no part of the URL that could be a secret, or a piece of a badly written one.
func parseAddress(text string) (*address, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	p := products[strings.ToLower(scheme)]
	if p == nil {
		return nil, errors.New("the URL is not a warehouse's; start it with trino:// or postgres://")
	}
	u, err := url.Parse(p.kind + "://" + rest)
	// An @ after the host is most likely the true end of a password with a / or ? in it.
	if err != nil || strings.Contains(rest, "#") || strings.Contains(u.EscapedPath()+u.RawQuery, "@") {
		return nil, fmt.Errorf("the URL cannot be read as %s; %s", p.form, encodingFix)
	}
	a := &address{product: p, host: u.Hostname(), port: u.Port(), options: map[string]string{}}
	a.path = strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' })
	port, _ := strconv.Atoi(cmp.Or(a.port, "1"))
	switch {
	case a.host == "" || strings.Contains(a.host, ","):
		return nil, fmt.Errorf("the URL needs one host; write it as %s", p.form)
	case port < 1 || port > 65535:
		return nil, errors.New("the URL's port is out of range; give one from 1 to 65535")
	case len(a.path) > p.pathParts:
		return nil, fmt.Errorf("the URL's path has too many parts; write it as %s", p.form)
	}
	if user := u.User.Username(); user != "" {
		a.options["user"] = user
	}
	if password, _ := u.User.Password(); password != "" {
		a.options["password"] = password
	}
	if err := a.readOptions(u.RawQuery); err != nil {
		return nil, err
	}
	a.user = a.options["user"]
	return a, cmp.Or(
		a.duration(&a.connectTimeout, "connect_timeout", 10*time.Second),
		a.duration(&a.queryTimeout, "query_timeout", 30*time.Minute),
		a.count(&a.maxQueries, "max_queries", 4, 1, 256),
		a.count(&a.retries, "retries", 3, 0, 20),
		a.checkSecurity(),
	)
}

func (a *address) readOptions(query string) error {
	known := slices.Concat(commonOptions, a.product.options)
	afterSecret := false
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, encoded, hasValue := strings.Cut(pair, "=")
		listed := name
		if strings.HasPrefix(name, sessionPrefix) && name != sessionPrefix {
			listed = sessionPrefix + "NAME"
		}
		if !slices.Contains(known, listed) {
			which := fmt.Sprintf("the unknown option %q", name)
			if afterSecret || !hasValue {
				which = "an unknown option"
			}
			return fmt.Errorf("the URL has %s; %s takes %s", which, a.product.name, strings.Join(known, ", "))
		}
		value, err := url.PathUnescape(encoded) // a + stays a +, as in psql
		switch {
		case err != nil:
			return fmt.Errorf("the URL's %s cannot be read; %s", name, encodingFix)
		case value == "":
			return fmt.Errorf("the URL's %s is empty; give it a value or leave it out", name)
		case a.options[name] != "":
			return fmt.Errorf("the URL gives %s twice; keep one", name)
		}
		a.options[name] = value
		afterSecret = afterSecret || name == "password" || name == "token"
	}
	return nil
}

func (a *address) duration(into *time.Duration, name string, usual time.Duration) error {
	text := cmp.Or(a.options[name], usual.String())
	if _, err := strconv.Atoi(text); err == nil {
		text += "s" // as in psql's connect_timeout
	}
	*into, _ = time.ParseDuration(text)
	if *into < time.Millisecond || *into > 24*time.Hour {
		return fmt.Errorf("the URL's %s is not a length of time up to 24h; write it like 30s, 10m or 2h", name)
	}
	return nil
}

func (a *address) count(into *int, name string, usual, least, most int) (err error) {
	*into, err = strconv.Atoi(cmp.Or(a.options[name], strconv.Itoa(usual)))
	if err != nil || *into < least || *into > most {
		return fmt.Errorf("the URL's %s is not a whole number from %d to %d", name, least, most)
	}
	return nil
}

// given returns those of the options that the URL sets.
func (a *address) given(names ...string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return a.options[name] == "" })
}

func (a *address) credentials() []string {
	return a.given("password", "password_file", "token", "token_file")
}

func (a *address) checkSecurity() error {
	mode, files := a.options["sslmode"], a.given("sslrootcert", "sslcert", "sslkey")
	switch credentials := a.credentials(); {
	case len(credentials) > 1:
		return fmt.Errorf("the URL gives both %s and %s; keep one", credentials[0], credentials[1])
	case !slices.Contains([]string{"", "verify-full", "verify-ca", "require", "disable"}, mode):
		return errors.New("the URL's sslmode is not verify-full, verify-ca, require or disable; choose one, or leave it out")
	case mode == "disable" && len(files) > 0:
		return fmt.Errorf("the URL gives both %s and sslmode=disable; keep one", files[0])
	case len(a.given("sslcert", "sslkey")) == 1:
		return errors.New("the URL gives only one of sslcert and sslkey; give both")
	}
	return nil
}

// sslMode returns the URL's sslmode or else verify-full, but onLoopback where nothing leaves the machine.
func (a *address) sslMode(onLoopback string) string {
	switch mode := a.options["sslmode"]; {
	case mode == "require" && a.options["sslrootcert"] != "":
		return "verify-ca" // as in psql
	case mode != "":
		return mode
	case loopback.Is(a.host) && len(a.given("sslrootcert", "sslcert")) == 0:
		return onLoopback
	}
	return "verify-full"
}

// secret returns the password or token. Its file is read at each use, so that it can be renewed.
func (a *address) secret(name string) (string, error) {
	path := a.options[name+"_file"]
	if path == "" {
		return a.options[name], nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", &Error{kind: ErrSignIn, message: fmt.Sprintf("cannot read the %s_file: %v", name, innermost(err)), fix: "check its path in `engine`"}
	}
	return strings.TrimRight(strings.TrimPrefix(string(content), "\ufeff"), "\r\n"), nil
}

// hide takes the secrets out of a text from a library or a proxy.
func (a *address) hide(text string) string {
	for _, name := range []string{"password", "token"} {
		if secret, _ := a.secret(name); secret != "" {
			text = strings.ReplaceAll(text, secret, "(hidden)")
		}
	}
	return text
}

func (a *address) hostPort() string { return net.JoinHostPort(a.host, a.port) }

// pathPart returns the database or catalog for 0, and the schema for 1.
func (a *address) pathPart(index int) string {
	if index < len(a.path) {
		return a.path[index]
	}
	return ""
}

func (a *address) String() string {
	u := url.URL{Scheme: a.product.kind, Host: a.hostPort(), Path: strings.Join(a.path, "/")}
	if a.user != "" {
		u.User = url.User(a.user)
	}
	return u.String()
}
