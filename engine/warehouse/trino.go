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
		SessionProperties: map[string]string{},
		// A page can be asked for again, which saves a long query from one lost packet.
		RequestRetryMaxAttempts: new(3),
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
		authorities, err := os.ReadFile(path) //nolint:gosec // the project's own setting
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
		MaxIdleConnsPerHost: a.maxQueries, IdleConnTimeout: time.Minute,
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
	defer db.Close()

	t.meter.queries.Add(1)
	defer watch.settle(ctx, t.meter)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	rows, err := db.QueryContext(ctx, strings.TrimRight(statement, "; \t\r\n")) // with no arguments, it goes as it is
	if err != nil {
		return err
	}
	defer rows.Close()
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
	for names, fault := range map[string]Error{
		"TABLE_NOT_FOUND SCHEMA_NOT_FOUND CATALOG_NOT_FOUND":                             {kind: ErrNotFound},
		"MISSING_SCHEMA_NAME MISSING_CATALOG_NAME":                                       {kind: ErrNotFound, fix: "write the table as catalog.schema.table, or end `engine` with /catalog/schema"},
		"PERMISSION_DENIED":                                                              {kind: ErrPermission},
		"READ_ONLY_VIOLATION":                                                            {kind: ErrReadOnly},
		"EXCEEDED_TIME_LIMIT EXCEEDED_CPU_LIMIT":                                         {kind: ErrTimeout},
		"EXCEEDED_GLOBAL_MEMORY_LIMIT EXCEEDED_LOCAL_MEMORY_LIMIT CLUSTER_OUT_OF_MEMORY": {kind: ErrOutOfMemory},
		"QUERY_TEXT_TOO_LARGE QUERY_HAS_TOO_MANY_STAGES TOO_MANY_ARGUMENTS TOO_MANY_GROUPING_SETS COMPILER_ERROR":                    {kind: ErrTooComplex},
		"QUERY_EXCEEDED_COMPILER_LIMIT OPTIMIZER_TIMEOUT":                                                                            {kind: ErrTooComplex},
		"QUERY_QUEUE_FULL NO_NODES_AVAILABLE TOO_MANY_REQUESTS_FAILED REMOTE_TASK_ERROR REMOTE_TASK_MISMATCH REMOTE_TASK_FAILED":     {kind: ErrBusy, passing: true},
		"REMOTE_HOST_GONE PAGE_TRANSPORT_ERROR PAGE_TRANSPORT_TIMEOUT ABANDONED_TASK ABANDONED_QUERY GENERIC_INSUFFICIENT_RESOURCES": {kind: ErrBusy, passing: true},
		"SERVER_STARTING_UP SERVER_SHUTTING_DOWN":                                                                                    {kind: ErrUnreachable, passing: true},
	} {
		for name := range strings.FieldsSeq(names) {
			faults[name] = fault
		}
	}
	return faults
}()

func (t *trino) explain(err error) *Error {
	if server, ok := errors.AsType[*client.ErrTrino](err); ok {
		fault := trinoFaults[server.ErrorName]
		if strings.Contains(server.Message, "statement is too large") { // a stack overflow, under several names
			fault = Error{kind: ErrTooComplex}
		}
		message, _, _ := strings.Cut(server.Message, "\n\tat ")
		fault.Code, fault.message = server.ErrorName, "Trino: "+cmp.Or(message, server.ErrorName)
		return &fault
	}
	return nil
}
