package cli_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

func TestServeRunsImportsInAnotherProcess(t *testing.T) {
	o := newOffice(t, 1, "")
	o.write("good.csv", "name,email\nAna,ana@example.com\n")
	o.write("bad.csv", "name,email,left\nBo,bo@example.com,soon\n")
	o.write("noctua.yaml", "imports:\n  good: {kind: csv, path: good.csv}\n  bad: {kind: csv, path: bad.csv}\n")
	server := o.command("serve", "--listen", "127.0.0.1:0", "--memory", "1GB")
	log, err := server.StderrPipe()
	if err = errors.Join(err, server.Start()); err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(time.Minute, func() { _ = server.Process.Kill() }).Stop()
	lines := bufio.NewScanner(log)
	for lines.Scan() && !strings.Contains(lines.Text(), "bad.csv") {
		o.printed += lines.Text()
	}
	_, _ = server.Process.Kill(), server.Wait()
	o.mentions(lines.Text(), "bad.csv:2: `left` is")
	o.mentions(o.succeeds("import", "--list"), "csv:bad failed")
	if countRows(t, o.dir, "catalog_current WHERE node = 'person:ana@example.com'") != 1 {
		t.Errorf("the good list is missing after: %s", o.printed)
	}
}

func TestTheOtherProcessStopsItsQueryAndEndsWithItsServer(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			o := newOffice(t, 1, "")
			// With no sources, only the listing of tables calls this Trino, whose queries never finish.
			var polled, stopped atomic.Bool
			trino := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				switch r.Method {
				case http.MethodPost:
					_, _ = fmt.Fprintf(w, `{"id": "q", "nextUri": "http://%s/v1/statement/queued/q/slug/1", "stats": {"state": "QUEUED"}}`, r.Host)
				case http.MethodDelete:
					stopped.Store(true)
					w.WriteHeader(http.StatusNoContent)
				default:
					polled.Store(true)
					select {
					case <-r.Context().Done():
					case <-t.Context().Done():
					}
				}
			}))
			t.Cleanup(trino.Close)
			o.write("noctua.yaml", "engine: trino://noctua@"+trino.Listener.Addr().String()+"/hive/shop?connect_timeout=1h\n")

			// Each process inherits this pipe, so it closes when the last has ended.
			allEnded, inherited, err := os.Pipe()
			server := o.command("serve", "--listen", "127.0.0.1:0")
			server.ExtraFiles = []*os.File{inherited}
			if err = errors.Join(err, server.Start(), inherited.Close()); err != nil {
				t.Fatal(err)
			}
			defer allEnded.Close() //nolint:errcheck // it only reads
			await(t, "the listing to begin", polled.Load)

			if err := server.Process.Signal(signal); err != nil {
				t.Fatal(err)
			}
			if err := server.Wait(); (err == nil) != (signal == syscall.SIGTERM) {
				t.Errorf("the server ended with %v", err)
			}
			_ = allEnded.SetDeadline(time.Now().Add(time.Minute)) // pipes have deadlines
			if _, err := io.ReadAll(allEnded); err != nil {
				t.Errorf("a process outlived the server: %v", err)
			}
			if !stopped.Load() {
				t.Error("the query was left running")
			}
		})
	}
}
