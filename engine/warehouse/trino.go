package warehouse

import (
	"cmp"
	"context"
	"crypto/x509"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	client "github.com/trinodb/trino-go-client/trino"
)

type trino struct {
	address   *address
	meter     *meter
	config    client.Config
	transport *http.Transport
}

func openTrino(a *address, m *meter) (driver, error) {
	hasCredentials := len(a.credentials()) > 0
	onLoopback := "disable"
	if hasCredentials {
		onLoopback = "verify-full" // Trino signs nobody in without TLS
	}
	mode, scheme, port := a.sslMode(onLoopback), "https", "443"
	if mode == "disable" {
		scheme, port = "http", "8080"
	}
	a.port = cmp.Or(a.port, port)
	switch {
	case mode == "disable" && hasCredentials:
		return nil, fmt.Errorf("the URL's %s would be sent in clear; take out either it or sslmode=disable", a.credentials()[0])
	case a.user == "" && len(a.given("token", "token_file", "sslcert")) == 0:
		return nil, fmt.Errorf("the URL has no user; write it as %s", a.product.form)
	}
	t := &trino{address: a, meter: m, config: client.Config{
		ServerURI: scheme + "://" + a.hostPort(), Catalog: a.pathPart(0), Schema: a.pathPart(1),
		Source: cmp.Or(a.options["source"], "noctua"), TimeZone: "UTC", Language: "en-US",
		SessionProperties:       map[string]string{},
		RequestRetryMaxAttempts: new(1), // trinoWatch asks for a page again, and run for a whole query
	}}
	if tags := a.options["client_tags"]; tags != "" {
		t.config.ClientTags = strings.Split(tags, ",")
	}
	for name, value := range a.options {
		if property, ok := strings.CutPrefix(name, sessionPrefix); ok {
			t.config.SessionProperties[property] = value
		}
	}
	var err error
	t.transport, err = trinoTransport(a, mode)
	return t, err
}

func trinoTransport(a *address, mode string) (*http.Transport, error) {
	security := client.Config{
		SSLVerification:   map[string]string{"verify-ca": client.SSLVerificationCA, "require": client.SSLVerificationNone}[mode],
		SSLClientCertPath: a.options["sslcert"], SSLClientKeyPath: a.options["sslkey"],
	}
	if path := a.options["sslrootcert"]; path != "" && path != "system" {
		authorities, err := os.ReadFile(path)
		if err != nil {
			return nil, fmt.Errorf("the URL's sslrootcert cannot be read: %w", err)
		}
		if !x509.NewCertPool().AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("the URL's sslrootcert, %s, holds no certificate; name a PEM file", path)
		}
		security.SSLCert = string(authorities)
	}
	config, err := security.TLSConfig()
	if err != nil {
		return nil, fmt.Errorf("the URL's sslcert and sslkey cannot be used: %w", errors.Unwrap(err))
	}
	return &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: a.connectTimeout}).DialContext,
		TLSClientConfig: config, TLSHandshakeTimeout: a.connectTimeout,
		// A sound coordinator answers within a second or two, whether or not it has rows yet.
		ResponseHeaderTimeout: 6 * a.connectTimeout,
		MaxIdleConnsPerHost:   a.maxQueries, IdleConnTimeout: time.Minute,
	}, nil
}

// send runs a statement in a session of its own and gives read its rows. It succeeds only if the
// server said that the statement finished, and otherwise stops it there before returning.
func (t *trino) send(ctx context.Context, statement string, read func(*sql.Rows, []Field) error) error {
	password, passwordErr := t.address.secret("password")
	token, tokenErr := t.address.secret("token")
	if err := cmp.Or(passwordErr, tokenErr); err != nil {
		return err
	}
	server, _ := url.Parse(t.config.ServerURI)
	watch := &trinoWatch{transport: t.transport, server: *server}
	server.User = url.UserPassword(t.address.user, password)
	config := t.config
	config.ServerURI, config.AccessToken, config.HTTPClient = server.String(), token, &http.Client{Transport: watch}
	connector, err := client.NewConnector(&config)
	if err != nil {
		return &Error{message: t.address.hide(err.Error()), fix: "correct it in `engine`"}
	}
	db := sql.OpenDB(connector)
	defer db.Close() //nolint:errcheck // it holds no connection

	defer watch.settle(ctx, t.meter)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	rows, err := db.QueryContext(ctx, strings.TrimRight(statement, "; \t\r\n")) // with no arguments, it goes as it is
	if err != nil {
		return err
	}
	defer rows.Close() //nolint:errcheck // rows.Err has the same error
	if read != nil {
		if err := read(rows, watch.fields()); err != nil {
			stop()
			return err
		}
	}
	for rows.Next() {
	}
	return cmp.Or(rows.Err(), watch.checkFinished())
}

func (t *trino) query(ctx context.Context, statement string, into *result) error {
	return t.send(ctx, statement, func(rows *sql.Rows, fields []Field) error {
		into.start(fields)
		values, pointers := make([]any, len(fields)), make([]any, len(fields))
		for i := range values {
			pointers[i] = &values[i]
		}
		for rows.Next() {
			if err := rows.Scan(pointers...); err != nil {
				return err
			}
			for i, value := range values {
				if instant, ok := value.(time.Time); ok && isRepeatedTime(instant) {
					return &Error{
						message: fmt.Sprintf("column %q of the result holds a time that came twice in %s, and Trino does not say which", fields[i].Name, instant.Location()),
						fix:     "select it AT TIME ZONE 'UTC'",
					}
				}
				if err := into.add(i, value); err != nil {
					return err
				}
			}
			if err := into.endRow(); err != nil {
				return err
			}
		}
		return nil
	})
}

// isRepeatedTime reports whether a change of the zone's clocks gave another instant the same local time.
func isRepeatedTime(instant time.Time) bool {
	_, offset := instant.Zone()
	for _, nearby := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		_, other := instant.Add(nearby).Zone()
		if _, there := instant.Add(time.Duration(offset-other) * time.Second).Zone(); other != offset && there == other {
			return true
		}
	}
	return false
}

func (t *trino) describe(ctx context.Context, query string) (described []Field, err error) {
	err = t.send(ctx, withoutRows(query), func(_ *sql.Rows, fields []Field) error {
		described = fields
		return nil
	})
	return described, err
}

func (t *trino) exec(ctx context.Context, statements []string) error {
	for _, statement := range statements {
		if err := t.send(ctx, statement, nil); err != nil {
			return err
		}
	}
	return nil
}

// trinoType returns a Field's type for one of Trino's, such as "timestamp(6) with time zone".
func trinoType(name string) string {
	name = strings.ToUpper(name)
	kind, rest, _ := strings.Cut(name, "(")
	arguments, suffix, _ := strings.Cut(rest, ")")
	switch kind {
	case "REAL":
		return "FLOAT"
	case "VARCHAR", "CHAR":
		return kind
	case "DECIMAL":
		return strings.ReplaceAll(name, " ", "")
	case "INTERVAL DAY TO SECOND", "INTERVAL YEAR TO MONTH":
		return "INTERVAL"
	case "TIMESTAMP":
		if digits, _ := strconv.Atoi(arguments); digits > 6 && suffix == "" {
			return "TIMESTAMP_NS"
		}
		return kind + suffix
	}
	return name
}

// trinoFaults is keyed by the names in Trino's StandardErrorCode.
var trinoFaults = func() map[string]Error {
	faults := map[string]Error{}
	add := func(fault Error, names ...string) {
		for _, name := range names {
			faults[name] = fault
		}
	}
	add(Error{kind: ErrNotFound}, "TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND", "CATALOG_NOT_FOUND")
	add(Error{kind: ErrNotFound, fix: "write the table as catalog.schema.table, or end `engine` with /catalog/schema"},
		"MISSING_SCHEMA_NAME", "MISSING_CATALOG_NAME")
	add(Error{fix: "correct the option that starts with session. in `engine`"}, "INVALID_SESSION_PROPERTY")
	add(Error{kind: ErrPermission}, "PERMISSION_DENIED")
	add(Error{kind: ErrReadOnly}, "READ_ONLY_VIOLATION")
	add(Error{kind: ErrTimeout}, "EXCEEDED_TIME_LIMIT", "EXCEEDED_CPU_LIMIT")
	add(Error{kind: ErrOutOfMemory},
		"EXCEEDED_GLOBAL_MEMORY_LIMIT", "EXCEEDED_LOCAL_MEMORY_LIMIT", "EXCEEDED_FUNCTION_MEMORY_LIMIT", "CLUSTER_OUT_OF_MEMORY")
	add(Error{kind: ErrTooComplex},
		"QUERY_TEXT_TOO_LARGE", "QUERY_HAS_TOO_MANY_STAGES", "TOO_MANY_ARGUMENTS", "TOO_MANY_GROUPING_SETS",
		"COMPILER_ERROR", "STACK_OVERFLOW", "OPTIMIZER_TIMEOUT")
	add(Error{kind: ErrBusy, passing: true},
		"QUERY_QUEUE_FULL", "NO_NODES_AVAILABLE", "CATALOG_NOT_AVAILABLE", "TOO_MANY_REQUESTS_FAILED",
		"REMOTE_TASK_ERROR", "REMOTE_TASK_MISMATCH", "REMOTE_TASK_FAILED", "REMOTE_HOST_GONE",
		"PAGE_TRANSPORT_ERROR", "PAGE_TRANSPORT_TIMEOUT", "ABANDONED_TASK", "ABANDONED_QUERY")
	add(Error{kind: ErrUnreachable, passing: true}, "SERVER_STARTING_UP", "SERVER_SHUTTING_DOWN")
	return faults
}()

func (t *trino) explain(err error) *Error {
	server, ok := errors.AsType[*client.ErrTrino](err)
	if !ok {
		if errors.As(err, new(*url.Error)) {
			return nil
		}
		return &Error{message: "cannot read Trino's answer: " + brief(t.address.hide(err.Error()))}
	}
	fault := trinoFaults[server.ErrorName]
	switch says := func(words string) bool { return strings.Contains(server.Message, words) }; {
	case says("statement is too large"): // a stack overflow, under several names
		fault = Error{kind: ErrTooComplex}
	case server.ErrorName == "GENERIC_INSUFFICIENT_RESOURCES" && says("worker nodes"):
		fault = Error{kind: ErrBusy, passing: true}
	}
	message, _, _ := strings.Cut(server.Message, "\n\tat ") // a Java trace
	fault.Code, fault.message = server.ErrorName, "Trino: "+brief(cmp.Or(message, server.ErrorName))
	return &fault
}
