package warehouse

import (
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// coordinator is a mock of Trino. Each query has two pages: the row 1, and then what last answers.
type coordinator struct {
	*httptest.Server
	// last is given the number of the query, from 1. An empty answer ends the query with the row 2.
	last func(query int, w http.ResponseWriter, r *http.Request) string

	mu               sync.Mutex
	queries, deletes int
	header           http.Header
}

func newCoordinator(t *testing.T, last func(int, http.ResponseWriter, *http.Request) string) *coordinator {
	c := &coordinator{last: last}
	c.Server = httptest.NewUnstartedServer(c)
	c.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(c.Close)
	return c
}

func (c *coordinator) start(t *testing.T, options string) *Warehouse {
	c.Start()
	return open(t, "trino://ann@"+c.Listener.Addr().String()+"?"+options)
}

func (c *coordinator) seen() (queries, deletes int, header http.Header) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.queries, c.deletes, c.header
}

func (c *coordinator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	switch r.Method {
	case http.MethodPost:
		c.queries, c.header = c.queries+1, r.Header
	case http.MethodDelete:
		c.deletes++
	}
	query := c.queries
	c.mu.Unlock()
	const columns = `"id": "q", "columns": [{"name": "n", "type": "bigint", "typeSignature": {"rawType": "bigint"}}]`
	// Like a coordinator behind a proxy that ends TLS, it names itself by http.
	switch {
	case r.Method == http.MethodDelete:
	case r.Method == http.MethodPost:
		fmt.Fprintf(w, `{"id": "q", "nextUri": "http://%s/1"}`, r.Host)
	case r.URL.Path == "/1":
		fmt.Fprintf(w, `{%s, "data": [[1]], "nextUri": "http://%s/2", "stats": {"processedRows": 4}}`, columns, r.Host)
	default:
		page := `{` + columns + `, "data": [[2]], "stats": {"state": "FINISHED", "processedRows": 10, "physicalInputBytes": 80}}`
		if c.last != nil {
			if answer := c.last(query, w, r); answer != "" {
				page = answer
			}
		}
		fmt.Fprint(w, page)
	}
}

type answer = func(http.ResponseWriter) string

func failure(name, message string) answer {
	return func(http.ResponseWriter) string {
		return fmt.Sprintf(`{"id": "q", "stats": {"state": "FAILED"}, "error": {"errorName": %q, "message": %q}}`, name, message)
	}
}

func status(code int) answer {
	return func(w http.ResponseWriter) string {
		w.WriteHeader(code)
		return "<html>opensesame</html>"
	}
}

func dropped(w http.ResponseWriter) string {
	fmt.Fprint(w, `{"id": "q", "data": [[`)
	w.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}

func TestTrinoRetriesPassingFaultsWithoutDoublingRows(t *testing.T) {
	for name, fault := range map[string]answer{
		"lost worker":     failure("REMOTE_HOST_GONE", "gone"),
		"no workers":      failure("GENERIC_INSUFFICIENT_RESOURCES", "Insufficient active worker nodes"),
		"queue full":      failure("QUERY_QUEUE_FULL", "Too many queued queries"),
		"starting":        failure("SERVER_STARTING_UP", "still initializing"),
		"restarted":       status(http.StatusNotFound),
		"proxy":           status(http.StatusBadGateway),
		"lost connection": dropped,
		"early end":       func(http.ResponseWriter) string { return `{"id": "q", "stats": {"state": "RUNNING"}}` },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newCoordinator(t, func(query int, w http.ResponseWriter, _ *http.Request) string {
				if query > 1 {
					return ""
				}
				return fault(w)
			}).start(t, "")
			wantRows(t, w, "SELECT n", "1;2")
			if got, want := w.Counts(), (Counts{Queries: 2, Retries: 1, RowsScanned: 14, BytesScanned: 80}); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

func TestTrinoAsksForALostPageAgain(t *testing.T) {
	var once sync.Once
	w := newCoordinator(t, func(_ int, w http.ResponseWriter, _ *http.Request) string {
		once.Do(func() { dropped(w) })
		return ""
	}).start(t, "retries=0")
	wantRows(t, w, "SELECT n", "1;2")
}

func TestTrinosLastingFaults(t *testing.T) {
	for _, test := range []struct {
		answer  answer
		kind    error
		words   string
		queries int
	}{
		{failure("GENERIC_USER_ERROR", "a guard's text"), nil, "Trino: a guard's text", 1},
		{failure("GENERIC_INTERNAL_ERROR", "oops\n\tat io.trino.sesame"), nil, "Trino: oops", 1},
		{failure("GENERIC_INSUFFICIENT_RESOURCES", "Size of hash table"), nil, "hash table", 1},
		{failure("ADMINISTRATIVELY_KILLED", "killed"), nil, "killed", 1},
		{failure("EXCEEDED_TIME_LIMIT", "too long"), ErrTimeout, "too long", 1},
		{failure("CLUSTER_OUT_OF_MEMORY", "no memory"), ErrOutOfMemory, "lower max_queries", 1},
		{failure("QUERY_QUEUE_FULL", "full"), ErrBusy, "full (tried 4 times); try again later", 4},
		{status(http.StatusUnauthorized), ErrSignIn, "401 Unauthorized", 1},
		{status(http.StatusFound), ErrUnreachable, "302 Found", 1},
		{status(http.StatusOK), ErrUnreachable, "those of Trino's coordinator", 1},
	} {
		c := newCoordinator(t, func(_ int, w http.ResponseWriter, _ *http.Request) string { return test.answer(w) })
		wantFault(t, c.start(t, ""), "SELECT n", test.kind, test.words)
		if queries, _, _ := c.seen(); queries != test.queries {
			t.Errorf("%s: sent %d queries, want %d", test.words, queries, test.queries)
		}
	}
}

func TestAWriteIsNeverSentTwice(t *testing.T) {
	c := newCoordinator(t, func(_ int, w http.ResponseWriter, _ *http.Request) string {
		return failure("REMOTE_HOST_GONE", "gone")(w)
	})
	err := c.start(t, "").Exec(t.Context(), "INSERT INTO a VALUES 1", "INSERT INTO b VALUES 1")
	if queries, _, _ := c.seen(); !errors.Is(err, ErrBusy) || queries != 1 {
		t.Errorf("sent %d: %v", queries, err)
	}
}

func TestTrinoIsToldOfAQueryThatIsGivenUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	c := newCoordinator(t, func(query int, _ http.ResponseWriter, r *http.Request) string {
		if query == 1 {
			cancel()
		}
		<-r.Context().Done()
		return ""
	})
	w := c.start(t, "query_timeout=500ms")
	if rows, err := read(ctx, w, "SELECT n"); rows != "" || !errors.Is(err, context.Canceled) {
		t.Errorf("got %q, %v", rows, err)
	}
	wantFault(t, w, "SELECT n", ErrTimeout, "in 500ms; ask for less at once, or raise query_timeout")
	w.resultLimit = 1
	wantFault(t, w, "SELECT n", ErrResultTooLarge, "fewer groups")
	if queries, deletes, _ := c.seen(); queries != 3 || deletes != 3 {
		t.Errorf("sent %d queries and stopped %d", queries, deletes)
	}
}

func TestARefusedConnectionIsRetriedOnlyIfTheServerWasUp(t *testing.T) {
	c := newCoordinator(t, nil)
	w := c.start(t, "")
	wantRows(t, w, "SELECT n", "1;2")
	c.Close()
	wantFault(t, w, "SELECT n", ErrUnreachable, "connection refused (tried 4 times)")
	wantFault(t, w, "SELECT n", ErrUnreachable, "connection refused; check that it is running")
}

func TestTrinoOverTLS(t *testing.T) {
	c := newCoordinator(t, nil)
	c.StartTLS()
	dir := t.TempDir()
	write := func(name string, content []byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	host := c.Listener.Addr().String()
	trusted := "?sslrootcert=" + write("ca.pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate().Raw}))

	wantFault(t, open(t, "trino://ann:opensesame@"+host), "SELECT n", ErrUnreachable, "certificate is not trusted")
	wantFault(t, open(t, "trino://"+host+trusted+"&token_file="+dir+"/none"), "SELECT n", ErrSignIn, "cannot read the token_file")
	if queries, _, _ := c.seen(); queries != 0 {
		t.Errorf("sent %d queries", queries)
	}

	w := open(t, "trino://"+host+"/hive/shop"+trusted+"&session.query_priority=2&client_tags=a,b&token_file="+write("token", nil))
	for _, token := range []string{"first", "renewed"} {
		write("token", []byte("\ufeff"+token+"\r\n"))
		wantRows(t, w, "SELECT n", "1;2")
		_, _, header := c.seen()
		var got []string
		for _, name := range []string{"Catalog", "Schema", "Time-Zone", "Session", "Client-Tags", "Source"} {
			got = append(got, header.Get("X-Trino-"+name))
		}
		if got, want := header.Get("Authorization")+" "+strings.Join(got, " "), "Bearer "+token+" hive shop UTC query_priority=2 a,b noctua"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}

	plain := newCoordinator(t, nil)
	plain.Start()
	wantFault(t, open(t, "trino://ann:opensesame@"+plain.Listener.Addr().String()), "SELECT n", ErrUnreachable, "does not offer TLS")
}
