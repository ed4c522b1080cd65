package warehouse

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
)

// The kinds of failure that callers can tell apart with errors.Is.
var (
	ErrUnreachable = errors.New("the warehouse cannot be reached")
	ErrSignIn      = errors.New("the warehouse refused the sign-in")
	ErrTimeout     = errors.New("the query took too long")
	ErrOutOfMemory = errors.New("the warehouse ran out of memory")
	// ErrTooComplex is a statement past a limit on length, columns, stages or depth. Its parts may run.
	ErrTooComplex     = errors.New("the statement is too large or complex")
	ErrResultTooLarge = errors.New("the result is too large")
	ErrNotFound       = errors.New("the table, schema or catalog does not exist")
	ErrPermission     = errors.New("permission denied")
	ErrReadOnly       = errors.New("the statement would write")
	// ErrBusy is a passing fault that outlasted the retries, such as a full queue or a lost worker.
	ErrBusy = errors.New("the warehouse cannot run the query now")
)

var errNotQuery = &Error{kind: ErrReadOnly, message: "only a query may be sent to the warehouse", fix: "start it with SELECT or WITH"}

var fixes = map[error]string{
	ErrUnreachable: "check that it is running, and the host and port in `engine`",
	ErrSignIn:      "check the user and the password or token in `engine`",
	ErrTimeout:     "ask for less at once, or raise the server's time limit",
	ErrOutOfMemory: "ask for less at once, lower max_queries in `engine`, or give the server more memory",
	ErrTooComplex:  "ask for fewer metrics at once",
	ErrNotFound:    "check the name, and the path in `engine`",
	ErrPermission:  "grant the user in `engine` access to it",
	ErrReadOnly:    "queries only read, so take the write out",
	ErrBusy:        "try again later",
}

// Error is a failure of a warehouse. Its text keeps the server's message and holds no secret.
type Error struct {
	// Code is PostgreSQL's SQLSTATE or Trino's name for the error, if the server gave one.
	Code string

	kind         error
	message, fix string
	passing      bool
}

func (e *Error) Error() string {
	fix := e.fix
	if fix == "" {
		fix = fixes[e.kind]
	}
	if fix == "" {
		return e.message
	}
	return e.message + "; " + fix
}

// Unwrap returns the kind of failure, if it is one of those above.
func (e *Error) Unwrap() error { return e.kind }

func (a *address) timedOut() *Error {
	return &Error{
		kind:    ErrTimeout,
		message: fmt.Sprintf("%s did not finish the query in %s", a.product.name, a.queryTimeout),
		fix:     "ask for less at once, or raise query_timeout in `engine`",
	}
}

// explain turns what an attempt returned into a short error with no secret.
func (w *Warehouse) explain(err error) *Error {
	if fault, ok := errors.AsType[*Error](err); ok {
		return fault
	}
	if fault := w.driver.explain(err); fault != nil {
		return fault
	}
	a := w.address
	fault := &Error{kind: ErrUnreachable}
	reason := innermost(err).Error()
	operation, isNetwork := errors.AsType[*net.OpError](err)
	certificate, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	var timeout net.Error
	switch {
	case isCertificate:
		reason = "its certificate is not trusted: " + strings.TrimPrefix(certificate.Err.Error(), "x509: ")
		fault.fix = "use the host name that is on the certificate, and name its authority's file in `engine` with sslrootcert"
	case errors.Is(err, http.ErrSchemeMismatch) || errors.As(err, new(tls.RecordHeaderError)) || reason == "server refused TLS connection":
		reason, fault.fix = "it does not offer TLS", "turn TLS on there or, on a network that you trust, add sslmode=disable to `engine`"
	case errors.As(err, &timeout) && timeout.Timeout():
		reason, fault.fix = "it did not answer in time", "check the host and port in `engine`, or raise its connect_timeout"
	case isNetwork && operation.Op == "dial":
		fault.passing = w.isUp.Load()
	case errors.Is(err, io.EOF) || reason == "http: server closed idle connection" || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, net.ErrClosed) ||
		errors.Is(err, syscall.ECONNRESET) || isNetwork && (operation.Op == "read" || operation.Op == "write"):
		reason, fault.passing = "the connection was lost", true
	}
	fault.message = fmt.Sprintf("cannot reach %s at %s: %s", a.product.name, a.hostPort(), a.hide(reason))
	return fault
}

// brief keeps both ends of a server's message, which may quote a whole statement.
func brief(message string) string {
	const end = 1000
	if len(message) <= 2*end {
		return message
	}
	return strings.ToValidUTF8(message[:end]+" … "+message[len(message)-end:], "")
}

// innermost returns the first cause of an error, which leaves out the libraries' addresses and prefixes.
func innermost(err error) error {
	for {
		var cause error
		switch wrapper := err.(type) { //nolint:errorlint // this is the unwrapping
		case interface{ Unwrap() error }:
			cause = wrapper.Unwrap()
		case interface{ Unwrap() []error }:
			causes := wrapper.Unwrap() // of each way to connect, in the order tried
			cause = causes[len(causes)-1]
		}
		if cause == nil {
			return err
		}
		err = cause
	}
}
