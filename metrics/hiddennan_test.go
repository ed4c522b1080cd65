package metrics_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

// Arrow writes a column's least and greatest as if it had no NaN. DuckDB writes none, so the NaN is put in afterwards.
func TestNaNIsFoundWhereAFilesStatisticsLeaveItOut(t *testing.T) {
	dir := fixture.Dir(t, `-- noctua.yaml --
sources:
  readings: {file: readings.parquet, subjects: {meter: wide}}
-- readings.parquet.sql --
SELECT n, CAST(x AS DOUBLE) AS wide, CAST(x AS FLOAT) AS narrow FROM (VALUES (1, 1), (2, 2.3456789), (3, 4)) AS v(n, x)
`)
	path := filepath.Join(dir, "readings.parquet")
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	stored := func(number any) []byte {
		bits, _ := binary.Append(nil, binary.LittleEndian, number)
		return bits
	}
	file = bytes.Replace(file, stored(2.3456789), stored(math.NaN()), 1)
	file = bytes.Replace(file, stored(float32(2.3456789)), stored(float32(math.NaN())), 1)
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
	model := fixture.Open(t, dir)
	for _, column := range []string{"wide", "narrow"} {
		got, err := evaluate(t, model, "readings", func(r *metrics.Rows) (string, error) { return r.Label(configs.Text{Value: column + " > 2"}) })
		if want := `row 2: column "` + column + `": "nan" is not a finite number`; err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s > 2 is %s, with error %v; want %s", column, got, err, want)
		}
	}
	_, err = evaluate(t, model, "readings", func(r *metrics.Rows) (string, error) {
		id, _, err := r.Subject("meter")
		return id.Text(), err
	})
	if want := `row 2: column "wide": "nan" cannot be an exact id`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("as an id, the error is %v; want %s", err, want)
	}
}
