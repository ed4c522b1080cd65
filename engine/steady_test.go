package engine_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

const twoVersions = `-- noctua.yaml --
sources:
  plain: {file: a.parquet, time: day, complete: all}
  derived: {sql: SELECT * FROM plain, time: day, complete: all}
  text: {file: a.csv, time: day, complete: all}
metrics:
  plain: {source: plain, agg: count}
  derived: {source: derived, agg: count}
  text: {source: text, agg: count}
-- a.parquet.sql --
SELECT DATE '2026-01-01' + CAST(i AS INTEGER) AS day FROM range(3) AS r(i)
-- b.parquet.sql --
SELECT DATE '2026-01-01' AS day
-- a.csv --
day,n
2026-01-01,1
2026-01-02,1
2026-01-03,1
-- b.csv --
day,n
2026-01-01,1
2026-
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func daily(t *testing.T, m *metrics.Model, metric string) (*metrics.Result, error) {
	return m.Sparing().Query(t.Context(), metrics.Query{Metrics: []configs.Text{{Value: metric}}, Grain: "day"})
}

func TestAFileThatIsReplacedInMidReadGivesNoResultAndSpoilsNoLaterOne(t *testing.T) {
	for metric, ending := range map[string]string{"plain": ".parquet", "derived": ".parquet", "text": ".csv"} {
		t.Run(metric, func(t *testing.T) {
			t.Parallel()
			dir := fixture.Dir(t, twoVersions)
			a, b, aside := filepath.Join(dir, "a"+ending), filepath.Join(dir, "b"+ending), filepath.Join(dir, "aside")
			shared := func(o *engine.Options) { o.CacheDir = filepath.Join(dir, "cache") }
			replace := sync.OnceFunc(func() { must(t, errors.Join(os.Rename(a, aside), os.Rename(b, a))) })
			m := fixture.Open(t, dir, shared, func(o *engine.Options) { o.Progress = func(string, int64, int64) { replace() } })
			if source, _ := m.Project.Sources.Get(metric); ending == ".parquet" {
				_, err := m.Table(t.Context(), source)
				must(t, err)
				replace()
			}
			if _, err := daily(t, m, metric); !errors.Is(err, engine.ErrChanged) || !strings.HasPrefix(err.Error(), "a"+ending) {
				t.Errorf("got %v", err)
			}
			must(t, os.Rename(aside, a))
			if result, err := daily(t, fixture.Open(t, dir, shared), metric); err != nil || len(result.Rows) != 3 {
				t.Errorf("with the first version back: %+v, %v", result, err)
			}
		})
	}
}

func TestThoseWhoStartTogetherShareOneConversion(t *testing.T) {
	dir := fixture.Dir(t, twoVersions)
	var converters atomic.Int32
	var readers sync.WaitGroup
	for range 4 {
		count := sync.OnceFunc(func() { converters.Add(1); time.Sleep(50 * time.Millisecond) })
		m := fixture.Open(t, dir, func(o *engine.Options) {
			o.CacheDir, o.Progress = filepath.Join(dir, "cache"), func(task string, _, total int64) {
				if task == "Reading a.csv" && total > 0 {
					count()
				}
			}
		})
		readers.Go(func() {
			if result, err := daily(t, m, "text"); err != nil || len(result.Rows) != 3 {
				t.Errorf("got %+v, %v", result, err)
			}
		})
	}
	if readers.Wait(); converters.Load() != 1 {
		t.Errorf("the file was converted %d times", converters.Load())
	}
}

func TestAChecksumFollowsAWriteThatKeepsSizeAndTime(t *testing.T) {
	e := fixture.Model(t, twoVersions).Engine
	path, content, sums := filepath.Join(e.CacheDir(), "large"), make([]byte, 3<<20), map[string]bool{}
	for _, first := range []byte{0, 1, 0} {
		content[0] = first
		must(t, errors.Join(os.WriteFile(path, content, 0o600), os.Chtimes(path, time.Time{}, fixture.Now)))
		for range 2 {
			sum, err := e.Checksum(t.Context(), path)
			must(t, err)
			sums[sum] = true
		}
		time.Sleep(20 * time.Millisecond) // past a tick of the file system's clock
	}
	if len(sums) != 2 {
		t.Errorf("two contents have the checksums %v", sums)
	}
}

func TestACacheThatIsDeletedUnderItsReaderIsNoFaultOfTheSource(t *testing.T) {
	for _, isConverted := range []bool{false, true} {
		dir := t.TempDir()
		m := fixture.Model(t, twoVersions, func(o *engine.Options) {
			o.CacheDir, o.Progress = dir, func(_ string, _, total int64) {
				if total > 0 && !isConverted {
					must(t, os.RemoveAll(dir))
				}
			}
		})
		if source, _ := m.Project.Sources.Get("text"); isConverted {
			_, err := m.Table(t.Context(), source)
			must(t, errors.Join(err, os.RemoveAll(dir)))
		}
		if _, err := daily(t, m, "text"); !errors.Is(err, engine.ErrChanged) {
			t.Errorf("converted %t: got %v", isConverted, err)
		}
	}
}
