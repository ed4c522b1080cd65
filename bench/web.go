package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/grid"
)

// ask is a request, which is a POST if it has a body, and some text that a right answer holds.
type ask struct{ path, body, shows string }

var (
	scorecardPage = ask{path: "/experiments/exp0", shows: "carted"}
	scorecardJSON = ask{path: "/api/v1/experiments/exp0/scorecard", shows: `"experiment": "exp0"`}
	queryJSON     = ask{"/api/v1/query", `{"metrics": ["gbv", "books"], "by": ["country"], "grain": "day"}`, `"country": "JP"`}
)

// webCase has readers that each send the asks in turn, with no pause.
type webCase struct {
	name    string
	readers int
	asks    []ask
	// cold keeps a scorecard that is not cached computing all the while.
	cold bool
}

var webCases = []webCase{
	{"web: a cached scorecard page", 1, []ask{scorecardPage}, false},
	{"web: a cached scorecard from the API", 1, []ask{scorecardJSON}, false},
	{"web: a cached query from the API", 1, []ask{queryJSON}, false},
	{"web: 200 readers beside cold scorecards", 200, []ask{scorecardPage, scorecardJSON, queryJSON}, true},
}

// web times a server on the ten experiments, over loopback. Any wrong answer is an error.
func (b *bench) web(ctx context.Context) (_ *grid.Grid, err error) {
	g := &grid.Grid{Title: fmt.Sprintf("noctua serve, for %s each", b.duration), Columns: []grid.Column{
		{Left: true}, {Header: "requests"}, {Header: "p50"}, {Header: "p99"}, {Header: "slowest"}, {Header: "cold scorecards finished"},
	}}
	cases := slices.DeleteFunc(slices.Clone(webCases), func(c webCase) bool { return !b.only.MatchString(c.name) })
	if len(cases) == 0 {
		return g, nil
	}
	dir, err := b.generate(ctx, workload{name: "integer ids"}, scorecardProject())
	if err != nil {
		return nil, err
	}
	s, err := b.serve(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.stop()) }()
	for _, c := range cases {
		log.Print(c.name)
		cells, err := s.measure(ctx, c, b.duration)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.name, err)
		}
		g.Rows = append(g.Rows, grid.Row{Cells: append([]grid.Cell{grid.Text(c.name)}, cells...)})
	}
	return g, nil
}

type server struct {
	url, sqlAddress string
	// state is set once it has stopped.
	state  *os.ProcessState
	client *http.Client
	stop   func() error
}

func (b *bench) serve(ctx context.Context, dir string) (*server, error) {
	if err := os.RemoveAll(filepath.Join(dir, app.StateDir)); err != nil {
		return nil, err
	}
	return b.serveWarm(ctx, dir)
}

func (b *bench) serveWarm(ctx context.Context, dir string) (*server, error) {
	command := exec.CommandContext(ctx, b.noctua, "-C", dir, "serve", "--listen", "127.0.0.1:0", "--sql-listen", "127.0.0.1:0", "--log-format", "json")
	pipe, err := command.StderrPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, err
	}
	lines := bufio.NewReader(pipe)
	first, _ := lines.ReadBytes('\n') // without it there is no URL
	var draining sync.WaitGroup
	draining.Go(func() { _, _ = io.Copy(io.Discard, lines) })
	s := &server{client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}}
	s.stop = func() error {
		err := command.Process.Signal(os.Interrupt)
		draining.Wait()
		err = errors.Join(err, command.Wait())
		s.state = command.ProcessState
		return err
	}
	var serving struct{ URL, SQL string }
	if json.Unmarshal(first, &serving) != nil || serving.URL == "" {
		return nil, errors.Join(fmt.Errorf("the server began with %q", first), s.stop())
	}
	s.url, s.sqlAddress = serving.URL, serving.SQL
	return s, nil
}

var errPending = errors.New("the page shows progress")

// send reads the whole answer into body.
func (s *server) send(ctx context.Context, a ask, body *bytes.Buffer) error {
	method := http.MethodGet
	if a.body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(ctx, method, s.url+a.path, strings.NewReader(a.body))
	if err != nil {
		return err
	}
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	body.Reset()
	_, err = body.ReadFrom(response.Body)
	switch err = errors.Join(err, response.Body.Close()); {
	case err != nil:
		return err
	case response.StatusCode == http.StatusAccepted:
		return errPending
	case response.StatusCode != http.StatusOK || !bytes.Contains(body.Bytes(), []byte(a.shows)):
		return fmt.Errorf("%s gives status %d, without %s: %.300s", a.path, response.StatusCode, a.shows, body)
	}
	return nil
}

func (s *server) measure(ctx context.Context, c webCase, duration time.Duration) ([]grid.Cell, error) {
	for _, a := range c.asks {
		err := errPending
		for errors.Is(err, errPending) {
			err = s.send(ctx, a, new(bytes.Buffer))
		}
		if err != nil {
			return nil, err
		}
	}
	end := time.Now().Add(duration)
	times, faults, finished := make([][]float64, c.readers), make([]error, c.readers+1), grid.Cell{}
	var clients sync.WaitGroup
	for reader := range c.readers {
		clients.Go(func() {
			var body bytes.Buffer
			for i := reader; faults[reader] == nil && (i == reader || time.Now().Before(end)); i++ {
				began := time.Now()
				faults[reader] = s.send(ctx, c.asks[i%len(c.asks)], &body)
				times[reader] = append(times[reader], time.Since(began).Seconds()*1000)
			}
		})
	}
	if c.cold {
		clients.Go(func() { finished, faults[c.readers] = s.computeUntil(ctx, end) })
	}
	clients.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(times...)))
	cells := []grid.Cell{grid.Number(float64(len(all)), grid.Integer)}
	for _, percent := range []int{50, 99, 100} {
		cells = append(cells, percentile(all, percent))
	}
	return append(cells, finished), errors.Join(faults...)
}

// percentile takes milliseconds, in order.
func percentile(times []float64, percent int) grid.Cell {
	return formatted(times[(len(times)*percent+99)/100-1], `#,##0.0" ms"`)
}

// computeUntil asks for one new scorecard after another, and counts those that are done by the end.
func (s *server) computeUntil(ctx context.Context, end time.Time) (grid.Cell, error) {
	for i := 0; ; i++ {
		day := time.Date(2026, 3, 28-i/10, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		err := s.send(ctx, ask{path: fmt.Sprintf("/api/v1/experiments/exp%d/scorecard?as_of=%s", i%10, day), shows: `"scorecards"`}, new(bytes.Buffer))
		if err != nil || time.Now().After(end) {
			return grid.Number(float64(i), grid.Integer), err
		}
	}
}
