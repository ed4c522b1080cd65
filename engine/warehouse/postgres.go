package warehouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgconn/ctxwatch"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/noctua-metrics/noctua/internal/loopback"
)

// postgres keeps nothing in a session: settings last for a transaction and statements have no
// names, so that a pooler may give each transaction another connection.
type postgres struct {
	address  *address
	meter    *meter
	pool     *pgxpool.Pool
	settings string
}

func openPostgres(a *address, m *meter) (driver, error) {
	config, err := postgresConfig(a)
	if err != nil {
		return nil, err
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &postgres{address: a, meter: m, pool: pool, settings: postgresSettings(a)}, err
}

func postgresConfig(a *address) (*pgxpool.Config, error) {
	a.port = cmp.Or(a.port, "5432")
	mode := a.sslMode("prefer")
	options := url.Values{"sslmode": {mode}, "application_name": {"noctua"}, "client_encoding": {"UTF8"}}
	for _, name := range a.given("sslrootcert", "sslcert", "sslkey", "application_name", "channel_binding") {
		options.Set(name, a.options[name])
	}
	if mode == "disable" && !loopback.Is(a.host) {
		options.Set("require_auth", "scram-sha-256,none") // SCRAM proves the password without sending it
	}
	config, err := pgxpool.ParseConfig(a.String() + "?" + strings.ReplaceAll(options.Encode(), "+", "%20"))
	if err != nil {
		_, reason, _ := strings.Cut(err.Error(), "`: ")
		return nil, fmt.Errorf("the URL's options cannot be used: %s", reason)
	}
	config.MaxConns = int32(a.maxQueries)
	config.MaxConnIdleTime = 5 * time.Minute
	config.ConnConfig.ConnectTimeout = a.connectTimeout
	config.ConnConfig.BuildContextWatcherHandler = func(conn *pgconn.PgConn) ctxwatch.Handler {
		return &pgconn.CancelRequestContextWatcherHandler{Conn: conn, DeadlineDelay: cancelTimeout}
	}
	config.PingTimeout = a.connectTimeout
	config.BeforeConnect = func(_ context.Context, config *pgx.ConnConfig) error {
		password, err := a.secret("password")
		config.Password = cmp.Or(password, config.Password)
		return err
	}
	return config, nil
}

// postgresSettings returns a query that sets all that results depend on, for one transaction.
func postgresSettings(a *address) string {
	// The server's limit is for a client that has died. Ours comes first, and says how to raise it.
	limit := (a.queryTimeout + cancelTimeout).Milliseconds()
	settings := [][2]string{
		{"TimeZone", "UTC"},
		{"DateStyle", "ISO, YMD"},
		{"IntervalStyle", "postgres"},
		{"standard_conforming_strings", "on"},
		{"extra_float_digits", "3"},
		{"transform_null_equals", "off"},
		{"jit", "off"},             // compiling hundreds of aggregates takes longer than running them
		{"enable_nestloop", "off"}, // it takes filters on expressions to leave one row, and would then join in quadratic time
	}
	for _, name := range a.given("search_path", "work_mem") {
		settings = append(settings, [2]string{name, a.options[name]})
	}
	// A shorter limit that the server's owner has set stays.
	sql := fmt.Sprintf("SELECT set_config('statement_timeout', CAST(least(%d, nullif(1000 * extract(epoch FROM current_setting('statement_timeout')::interval), 0))::bigint AS text), true)", limit)
	for _, setting := range settings {
		sql += fmt.Sprintf(", set_config('%s', E'%s', true)", setting[0], strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(setting[1]))
	}
	return sql
}

// transact sends a whole transaction in one round trip, and calls read for each statement's result.
// The server takes each string as one statement, and no library looks inside it.
func (p *postgres) transact(ctx context.Context, begin string, statements []string, end string, read func(*pgconn.ResultReader) error) error {
	if strings.ContainsRune(strings.Join(statements, ""), 0) { // the protocol would end the statement there
		return &Error{message: "PostgreSQL's text cannot hold the character U+0000", fix: "take it out of the query"}
	}
	conn, err := p.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release() // which drops a connection that a failure left inside its transaction
	var batch pgconn.Batch
	for _, sql := range slices.Concat([]string{begin, p.settings}, statements, []string{end}) {
		batch.ExecParams(sql, nil, nil, nil, nil)
	}
	p.meter.queries.Add(int64(len(statements)))
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	server := conn.Conn().PgConn()
	results := server.ExecBatch(ctx, &batch)
	var unread error
	for index := -2; unread == nil && results.NextResult(); index++ {
		if read != nil && index >= 0 && index < len(statements) {
			if unread = read(results.ResultReader()); unread != nil {
				stop()
			}
		}
		_, _ = results.ResultReader().Close() // results.Close returns the same error
	}
	if err := cmp.Or(unread, results.Close()); err != nil {
		if ctx.Err() == nil && !server.IsClosed() {
			_ = server.Exec(ctx, "ROLLBACK").Close() // to keep the connection
		}
		return err
	}
	return nil
}

func (p *postgres) query(ctx context.Context, sql string, into *result) error {
	return p.transact(ctx, "BEGIN READ ONLY", []string{sql}, "ROLLBACK", func(rows *pgconn.ResultReader) error {
		columns := rows.FieldDescriptions()
		into.start(postgresFields(columns))
		for rows.NextRow() {
			for i, text := range rows.Values() {
				if err := into.add(i, postgresValue(columns[i].DataTypeOID, text)); err != nil {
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

func (p *postgres) describe(ctx context.Context, query string) ([]Field, error) {
	var fields []Field
	unnamed := map[int]uint32{}
	err := p.transact(ctx, "BEGIN READ ONLY", []string{withoutRows(query)}, "ROLLBACK", func(rows *pgconn.ResultReader) error {
		fields = postgresFields(rows.FieldDescriptions())
		for i, column := range rows.FieldDescriptions() {
			if fields[i].Type == "" {
				unnamed[i] = column.DataTypeOID
			}
		}
		return nil
	})
	if err != nil || len(unnamed) == 0 {
		return fields, err
	}
	var lookups []string
	for i, oid := range unnamed {
		lookups = append(lookups, fmt.Sprintf("(%d, format_type(%d, NULL))", i, oid))
	}
	return fields, p.transact(ctx, "BEGIN READ ONLY", []string{"VALUES " + strings.Join(lookups, ", ")}, "ROLLBACK", func(rows *pgconn.ResultReader) error {
		for rows.NextRow() {
			i, _ := strconv.Atoi(string(rows.Values()[0]))
			fields[i].Type = strings.ToUpper(string(rows.Values()[1]))
		}
		return nil
	})
}

func (p *postgres) exec(ctx context.Context, statements []string) error {
	return p.transact(ctx, "BEGIN", statements, "COMMIT", nil)
}

// postgresFaults is keyed by SQLSTATE, or by the two characters of its class.
var postgresFaults = map[string]Error{
	"08":    {kind: ErrUnreachable, passing: true},
	"08P01": {}, // protocol_violation, which is also a $1 with no value
	"25006": {kind: ErrReadOnly},
	"28":    {kind: ErrSignIn},
	"3D000": {kind: ErrUnreachable, fix: "check the database's name in `engine`"},
	"3F000": {kind: ErrNotFound},
	"40001": {kind: ErrBusy, passing: true}, // serialization_failure, also a standby's conflict with recovery
	"40P01": {kind: ErrBusy, passing: true}, // deadlock_detected
	"42501": {kind: ErrPermission},
	"42P01": {kind: ErrNotFound},
	"53200": {kind: ErrOutOfMemory},
	"53300": {kind: ErrBusy, passing: true}, // too_many_connections
	"54":    {kind: ErrTooComplex},
	"55P03": {kind: ErrTimeout, fix: "try again when the table is no longer locked"},
	"57P01": {kind: ErrUnreachable, passing: true}, // admin_shutdown
	"57P02": {kind: ErrUnreachable, passing: true}, // crash_shutdown
	"57P03": {kind: ErrUnreachable, passing: true}, // cannot_connect_now
	"57P05": {kind: ErrUnreachable, passing: true}, // idle_session_timeout
}

func (p *postgres) explain(err error) *Error {
	server, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		if strings.Contains(err.Error(), "require_auth") {
			return &Error{kind: ErrSignIn, message: "PostgreSQL asked for the password in a form that is unsafe without TLS", fix: "take sslmode=disable out of `engine`, or have the server use scram-sha-256"}
		}
		return nil
	}
	fault, listed := postgresFaults[server.Code]
	if !listed {
		fault = postgresFaults[server.Code[:min(2, len(server.Code))]]
	}
	message := server.Message
	switch {
	case errors.As(err, new(*pgconn.ConnectError)):
		if server.Code == "08P01" { // PgBouncer's code for everything
			fault = Error{kind: ErrUnreachable}
			if strings.Contains(message, "authentication failed") {
				fault.kind = ErrSignIn
			}
		}
		message = p.address.hide(message)
	case server.Code == "57014" && strings.Contains(message, "timeout"): // the code also stands for a cancellation
		fault.kind = ErrTimeout
	case server.Code == "42601" && strings.HasPrefix(message, "memory exhausted"): // the parser's limit on nesting
		fault.kind = ErrTooComplex
	}
	fault.Code, fault.message = server.Code, "PostgreSQL: "+brief(message)
	return &fault
}
