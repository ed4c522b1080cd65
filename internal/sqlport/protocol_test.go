package sqlport

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/fixture"
)

func TestParametersInEveryMode(t *testing.T) {
	p := startPort(t, staysProject)
	c := p.connect(t)
	want := rawRows(t, p.dir)("SELECT date, channel, AGG(price), count(*), true FROM stays WHERE date = '2026-02-03' AND channel = 'o''k' AND beds > 2 GROUP BY 1, 2")
	const sql = "SELECT date_trunc('day', date), channel, AGG(price), count(*), $5::bool FROM stays WHERE date >= $1 AND channel = ANY($2) AND beds > $3 GROUP BY 1, 2 ORDER BY 1 LIMIT $4"
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeDescribeExec, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		var (
			day     time.Time
			channel string
			price   float64
			count   int64
			yes     bool
		)
		err := c.QueryRow(t.Context(), sql, mode, time.Date(2026, 2, 3, 0, 0, 0, 0, time.UTC), []string{"o'k", "none"}, "2", 1, true).Scan(&day, &channel, &price, &count, &yes)
		if got := [][]string{strings.Fields(fmt.Sprintln(day.Format(time.DateOnly), channel, price, count, yes))}; err != nil || !sameRows(got, want) {
			t.Errorf("%v: got %v, %v; want %v", mode, got, err, want)
		}
	}
	// An instant is put on the connection's clock.
	c.expect(t, "SET TIME ZONE 'Asia/Tokyo'", "[]")
	for hour, state := range map[int]string{15: "", 0: "22023"} {
		instant, err := c.TypeMap().Encode(pgtype.TimestamptzOID, pgtype.BinaryFormatCode, time.Date(2026, 1, 1, hour, 0, 0, 0, time.UTC), nil)
		must(t, err)
		result := c.PgConn().ExecParams(t.Context(), "SELECT listings FROM supply WHERE date = $1", [][]byte{instant}, []uint32{pgtype.TimestamptzOID}, []int16{1}, nil).Read()
		if state != "" {
			expectState(t, "09:00 in Tokyo", result.Err, state, "cuts a day")
		} else if result.Err != nil || string(result.Rows[0][0]) != "5" {
			t.Error(result)
		}
	}
}

func TestDescribeRunsNothing(t *testing.T) {
	p := startPort(t, staysProject)
	c := p.connect(t)
	described, err := c.Prepare(t.Context(), "s", "SELECT date, channel AS c, AGG(gbv), SUM(nights) FROM stays WHERE date > $1 AND channel = $2 GROUP BY 1, 2 LIMIT $3")
	must(t, err)
	got := fmt.Sprint(described.ParamOIDs)
	for _, f := range described.Fields {
		got += fmt.Sprint(" ", f.Name, ":", f.DataTypeOID)
	}
	if got != "[1082 25 20] date:1082 c:25 gbv:701 sum:701" || p.service.Usage().Computed != 0 {
		t.Error(got, p.service.Usage())
	}
	_, err = c.table("SELECT 'é', gvb FROM stays")
	if fault, _ := errors.AsType[*pgconn.PgError](err); fault == nil || fault.Position != 13 || !strings.Contains(fault.Message, `"gbv"`) {
		t.Errorf("%#v", err)
	}
	_, err = c.Prepare(t.Context(), "all", "SELECT * FROM supply")
	must(t, err)
	p.edit(t, "dimensions: [city]", "dimensions: [city, open]")
	expectState(t, "a changed table", c.PgConn().ExecPrepared(t.Context(), "all", nil, nil, nil).Read().Err, "0A000", "cached plan")
}

// exchange sends messages and a Sync, and returns the kinds of those that come back.
func (c *portClient) exchange(t *testing.T, messages ...pgproto3.FrontendMessage) string {
	wire := c.PgConn().Frontend()
	for _, message := range append(messages, &pgproto3.Sync{}) {
		wire.Send(message)
	}
	must(t, wire.Flush())
	var kinds []string
	for {
		message, err := wire.Receive()
		must(t, err)
		switch m := message.(type) {
		case *pgproto3.ReadyForQuery:
			return strings.Join(append(kinds, string(m.TxStatus)), " ")
		case *pgproto3.DataRow:
			kinds = append(kinds, string(m.Values[0]))
		case *pgproto3.ErrorResponse:
			kinds = append(kinds, m.Code)
		case *pgproto3.NoticeResponse:
		default:
			kinds = append(kinds, strings.TrimPrefix(fmt.Sprintf("%T", m), "*pgproto3."))
		}
	}
}

func TestPortalsAndTransactions(t *testing.T) {
	c := startPort(t, staysProject).connect(t)
	step := func(want string, messages ...pgproto3.FrontendMessage) {
		t.Helper()
		if got := c.exchange(t, messages...); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	}
	two := &pgproto3.Execute{Portal: "p", MaxRows: 2}
	c.expect(t, "BEGIN READ ONLY; SET application_name = 'x'", "[]")
	step("ParseComplete BindComplete 121 233 PortalSuspended T", &pgproto3.Parse{Query: "SELECT listings FROM supply GROUP BY date_trunc('month', date)"}, &pgproto3.Bind{DestinationPortal: "p"}, two)
	step("357 CommandComplete T", two)
	step("42601 E", &pgproto3.Parse{Query: "SELEC"}, &pgproto3.Bind{}, &pgproto3.Execute{})
	_, err := c.table("SELECT 1")
	expectState(t, "in a failed transaction", err, "25P02", "")
	c.expect(t, "ROLLBACK; SHOW application_name", "[[]]")
	step("34000 I", two)
	step("ParseComplete BindComplete NoData EmptyQueryResponse I", &pgproto3.Parse{Name: "e"}, &pgproto3.Bind{PreparedStatement: "e"}, &pgproto3.Describe{ObjectType: 'P'}, &pgproto3.Execute{})
	c.expect(t, "SET application_name = 'y'; DISCARD ALL; SHOW application_name", "[[]]")
	step("26000 I", &pgproto3.Bind{PreparedStatement: "e"})
	c.expect(t, "SHOW TRANSACTION ISOLATION LEVEL", "[[read committed]]")
	c.expect(t, "BEGIN; DECLARE k CURSOR FOR SELECT listings FROM supply GROUP BY date_trunc('month', date); FETCH FORWARD 2 FROM k", "[[121] [233]]")
	c.expect(t, "FETCH ALL FROM k", "[[357]]")
	c.expect(t, "CLOSE k; COMMIT", "[]")
}

const endless = "WITH d AS (SELECT date FROM stays GROUP BY 1) SELECT count(*) FROM d a, d b, d c, d e"

func TestCancellation(t *testing.T) {
	c := startPort(t, staysProject).connect(t)
	done := make(chan error)
	go func() {
		_, err := c.table(endless)
		done <- err
	}()
	for waiting := true; waiting; {
		select {
		case err := <-done:
			expectState(t, "a cancelled statement", err, "57014", "user request")
			waiting = false
		case <-time.After(20 * time.Millisecond):
			must(t, c.PgConn().CancelRequest(t.Context()))
		}
	}
	_, err := c.table("SET statement_timeout = 30; " + endless)
	expectState(t, "a time-out", err, "57014", "timeout")
	c.expect(t, "RESET ALL; SELECT 1", "[[1]]")
}

func TestLeavingEndsTheWork(t *testing.T) {
	p := startPort(t, staysProject, func(o *Options) { o.Limits.Connections = 1 })
	leaver := p.connect(t).PgConn()
	leaver.Frontend().Send(&pgproto3.Query{String: endless})
	must(t, errors.Join(leaver.Frontend().Flush(), leaver.Conn().Close()))
	// The one seat is free only once the statement has ended.
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		if _, err := p.dial(t, ""); err == nil {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

func certificates(t *testing.T) (server, client *tls.Config) {
	certified := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(certified.Close)
	client = certified.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	client.ServerName = "127.0.0.1"
	return &tls.Config{Certificates: certified.TLS.Certificates}, client
}

func TestTokensAccessAndTLS(t *testing.T) {
	secure, trusting := certificates(t)
	project := strings.NewReplacer("sources:", "server: {url: 'http://localhost:8080'}\nsources:", "dimensions: [city]", "dimensions: [city], access: [ops]").Replace(staysProject)
	p := startPort(t, project, func(o *Options) { o.TLS = secure })
	for _, token := range []string{"", "noctua_wrong"} {
		_, err := p.dial(t, token)
		expectState(t, "sign-in", err, "28P01", "noctua token create")
	}
	clients := map[string]*portClient{}
	for _, group := range []string{"ops", "sales"} {
		token, err := app.CreateToken(t.Context(), p.dir, app.Visitor{Name: group, Role: app.Viewer, Groups: []string{group}}, fixture.Now, time.Time{})
		must(t, err)
		clients[group], err = p.dial(t, token, func(c *pgx.ConnConfig) { c.TLSConfig = trusting })
		must(t, err)
	}
	clients["ops"].expect(t, "SELECT listings FROM metrics", "[[357]]")
	for sql, state := range map[string]string{"SELECT listings FROM metrics": "42703", "SELECT DISTINCT city FROM metrics": "42703", "SELECT * FROM supply": "42P01"} {
		_, err := clients["sales"].table(sql)
		if expectState(t, sql, err, state, "does not exist"); strings.Count(err.Error(), "listings")+strings.Count(err.Error(), "supply")+strings.Count(err.Error(), "city") != 1 {
			t.Errorf("it names what is hidden: %v", err)
		}
	}
	clients["ops"].expect(t, "BEGIN; DECLARE k CURSOR FOR SELECT listings FROM supply GROUP BY date; FETCH k", "[[1]]")
	for group, sql := range map[string]string{"ops": "FETCH k", "sales": "SELECT gbv FROM stays"} {
		must(t, app.RevokeToken(t.Context(), p.dir, group))
		_, err := clients[group].table(sql)
		expectState(t, "a revoked token", err, "28P01", "revoked")
	}
}

func TestANewAccessEndsOpenResults(t *testing.T) {
	p := startPort(t, strings.Replace(staysProject, "sources:", "server: {url: 'http://localhost:8080'}\nsources:", 1))
	token, err := app.CreateToken(t.Context(), p.dir, app.Visitor{Name: "bi", Role: app.Viewer}, fixture.Now, time.Time{})
	must(t, err)
	const byDay = "SELECT listings FROM supply GROUP BY date"
	var clients [2]*portClient
	for i := range clients {
		clients[i], err = p.dial(t, token)
		must(t, err)
		clients[i].expect(t, "BEGIN; DECLARE k CURSOR FOR "+byDay, "[]")
	}
	p.edit(t, "dimensions: [city]", "dimensions: [city], description: Rooms")
	clients[0].expect(t, "FETCH k", "[[1]]")

	p.edit(t, "description: Rooms", "access: [ops]")
	_, err = clients[0].table("FETCH k")
	expectState(t, "a cursor", err, "42501", "run the statement again")
	wire := clients[1].PgConn().Frontend()
	wire.Send(&pgproto3.Execute{Portal: "k"})
	wire.Send(&pgproto3.Sync{})
	must(t, wire.Flush())
	message, err := wire.Receive()
	if fault, ok := message.(*pgproto3.ErrorResponse); !ok || fault.Code != "42501" {
		t.Errorf("a portal gave %T, %v", message, err)
	}
}

// outward is a listener on loopback whose connections say that they came to another address.
type outward struct{ net.Listener }

type outwardConn struct{ net.Conn }

func (l outward) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return outwardConn{conn}, err
}

func (outwardConn) LocalAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1)} }

func TestAwayFromLoopbackNeedsTLS(t *testing.T) {
	secure, trusting := certificates(t)
	p := startPort(t, strings.Replace(staysProject, "sources:", "server: {url: 'http://localhost:8080'}\nsources:", 1))
	token, err := app.CreateToken(t.Context(), p.dir, app.Visitor{Name: "bi", Role: app.Viewer}, fixture.Now, time.Time{})
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	done := make(chan error)
	go func() {
		done <- Serve(t.Context(), outward{listener}, p.service, Options{Log: slog.New(slog.DiscardHandler), TLS: secure, Limits: DefaultLimits})
	}()
	t.Cleanup(func() { must(t, <-done) })
	p.address = listener.Addr().String()
	// A wrong token gets the same answer, as none is asked for.
	for _, sent := range []string{token, "noctua_wrong"} {
		_, err = p.dial(t, sent)
		expectState(t, "a client without TLS", err, "28000", "sslmode=verify-full")
	}
	c, err := p.dial(t, token, func(c *pgx.ConnConfig) { c.TLSConfig = trusting })
	must(t, err)
	c.expect(t, "SELECT listings FROM supply", "[[357]]")
}

func TestLimitsOnConnections(t *testing.T) {
	lastWords := func(c *portClient) error {
		_, err := c.PgConn().ReceiveMessage(t.Context())
		return err
	}
	p := startPort(t, staysProject, func(o *Options) { o.Limits.Connections = 2 })
	first, second := p.connect(t), p.connect(t)
	_, err := p.dial(t, "")
	expectState(t, "a third connection", err, "53300", "limit")
	_, err = first.PgConn().Conn().Write([]byte{'Q', 0, 0x20, 0, 0})
	must(t, err)
	expectState(t, "a message of 2 MB", lastWords(first), "54000", "too long")
	p.stop()
	expectState(t, "stopping", lastWords(second), "57P01", "stopping")
	idler := startPort(t, staysProject, func(o *Options) { o.Limits.Idle = 20 * time.Millisecond }).connect(t)
	expectState(t, "idling", lastWords(idler), "57P05", "idle")
}
