package rollup_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/internal/rollup"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/reports"
)

// session is one process's look at a project, with the project's own cache.
type session struct {
	*metrics.Model
	mutex sync.Mutex
	uses  []metrics.Use
}

func openSession(ctx context.Context, dir, cache string, progress engine.Progress) (*session, error) {
	project, err := configs.Load(dir)
	if err != nil {
		return nil, err
	}
	options := engine.Options{Warehouse: project.Engine.Value, Dir: dir, CacheDir: dir + "/" + cache, Zone: project.Timezone, Progress: progress}
	for _, source := range project.Sources.All() {
		if source.File.IsSet() {
			options.Readable = append(options.Readable, metrics.Files(source))
		}
	}
	e, err := engine.Open(ctx, options)
	if err != nil {
		return nil, err
	}
	s := &session{Model: metrics.NewModel(project, e, fixture.Now)}
	s.Heard = func(_ context.Context, use metrics.Use) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.uses = append(s.uses, use)
	}
	return s, nil
}

func open(t *testing.T, dir string, progress ...engine.Progress) *session {
	t.Helper()
	s, err := openSession(t.Context(), dir, "cache", append(progress, nil)[0])
	must(t, err)
	t.Cleanup(s.Engine.Close)
	return s
}

// openRaw shares nothing with open, not even a cached fact.
func openRaw(t *testing.T, dir string) *session {
	t.Helper()
	s, err := openSession(t.Context(), dir, "raw-cache", nil)
	must(t, err)
	t.Cleanup(s.Engine.Close)
	s.Project.Rollups = configs.Set[*configs.Rollup]{}
	for _, source := range s.Project.Sources.All() {
		source.Materialize = nil
	}
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// build returns how many days it built, over all nodes, and the first fault.
func (s *session) build(ctx context.Context) (days int, first error) {
	for _, node := range rollup.NewGraph(ctx, s.Model).Built() {
		m := s.Model
		if len(node.Needs()) > 0 {
			m = metrics.NewModel(s.Project, s.Engine, s.Now)
			m.BatchRows, m.AuditRows = s.BatchRows, s.AuditRows
		}
		tables, err := node.Build(ctx, m, false)
		for _, table := range tables {
			days += table.Built
		}
		if first == nil {
			first = err
		}
	}
	return days, first
}

// ask is a query or, with a name, a report.
type ask struct {
	metrics, by, where, grain, from, to, compare, report string
	picks                                                []metrics.Pick
}

func list(names string) (texts []configs.Text) {
	for name := range strings.FieldsSeq(names) {
		texts = append(texts, configs.Text{Value: name})
	}
	return texts
}

func (a ask) query() metrics.Query {
	day := func(text string) *calendar.Date {
		if day, err := calendar.ParseDate(text); err == nil {
			return &day
		}
		return nil
	}
	q := metrics.Query{Metrics: list(a.metrics), By: list(a.by), Where: configs.Text{Value: a.where}, Picks: a.picks, Grain: calendar.Grain(a.grain), From: day(a.from), To: day(a.to)}
	if a.compare != "" {
		q.Compare = []calendar.Comparison{calendar.Comparison(a.compare)}
	}
	return q
}

// answer returns a result as its JSON reads, or the error's text, and whether every read went through a rollup.
func (s *session) answer(ctx context.Context, a ask) (answer any, routed bool) {
	s.uses = nil
	var result any
	var err error
	if report, ok := s.Project.Reports.Get(a.report); ok {
		result, err = reports.Build(ctx, s.Sparing(), report, nil)
	} else {
		result, err = s.Sparing().Query(ctx, a.query())
	}
	if err != nil {
		return err.Error(), false
	}
	text, _ := json.Marshal(result)
	_ = json.Unmarshal(text, &answer)
	routed = len(s.uses) > 0
	for _, use := range s.uses {
		routed = routed && (use.Rollup != "" || !use.Rollable)
	}
	return answer, routed
}

// difference says where two JSON values differ, by more than a relative 1e-9 for numbers, or is "".
func difference(got, want any) string {
	switch want := want.(type) {
	case float64:
		if got, ok := got.(float64); ok && math.Abs(got-want) <= 1e-9*math.Abs(want) {
			return ""
		}
	case []any:
		if got, ok := got.([]any); ok && len(got) == len(want) {
			for i := range want {
				if d := difference(got[i], want[i]); d != "" {
					return fmt.Sprintf("[%d]%s", i, d)
				}
			}
			return ""
		}
	case map[string]any:
		if got, ok := got.(map[string]any); ok && len(got) == len(want) {
			for key := range want {
				if d := difference(got[key], want[key]); d != "" {
					return "." + key + d
				}
			}
			return ""
		}
	default:
		if got == want {
			return ""
		}
	}
	return fmt.Sprintf(" is %.600s, want %.600s", fmt.Sprint(got), fmt.Sprint(want))
}

// agree holds each answer to that of the sources alone. With current, it must also be no error, and come from a rollup alone.
func agree(t *testing.T, dir, after string, current bool, asks ...ask) {
	t.Helper()
	rolled, raw := open(t, dir), openRaw(t, dir)
	for _, a := range asks {
		got, routed := rolled.answer(t.Context(), a)
		want, _ := raw.answer(t.Context(), a)
		if d := difference(got, want); d != "" {
			t.Fatalf("after %s: %+v: the answer%s", after, a, d)
		}
		if !current {
			continue
		}
		statements, err := rolled.ExplainQuery(t.Context(), a.query())
		if !routed || a.report == "" && (err != nil || statements[0].SourceDays != nil) {
			t.Fatalf("after %s: %+v is not from a rollup alone: %.300s\n%+v", after, a, fmt.Sprint(got), statements)
		}
	}
}
