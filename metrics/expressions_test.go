package metrics_test

import (
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/dialect"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

const oneRow = `
-- noctua.yaml --
timezone: CET
sources:
  one: {file: one.parquet}
-- one.parquet.sql --
SELECT CAST(7 AS INTEGER) AS whole, CAST(2000000000 AS INTEGER) AS large, CAST(2.5 AS DOUBLE) AS half, CAST(1.50 AS DECIMAL(10, 2)) AS money,
  CAST(NULL AS DOUBLE) AS nothing, CAST(NULL AS VARCHAR) AS blank, 'Éclair a,b' AS word, 'a' AS small, ' 12.5' AS digits, true AS yes,
  DATE '2026-03-01' AS sunday, TIMESTAMP '2026-03-01 23:59:59.999999' AS late, TIMESTAMP '2026-03-02 01:00:00' AS early,
  TIMESTAMPTZ '2026-06-30 22:30:00+00' AS instant, '2026-03-01T10:00:00' AS iso, '2026-03-01T23:59:59.9999999' AS ticks,
  CAST(0.7 AS REAL) AS score, CAST(1234567.9 AS REAL) AS wide, CAST(NULL AS REAL) AS unscored
`

// meanings gives each expression's value as a label, worked out by hand. Most are where engines' SQL differs.
var meanings = [][2]string{
	{"whole / 2", "3.5"}, {"1 / 4.0", "0.25"}, {"whole / 0", ""}, {"large * large", "4000000000000000000"}, {"-whole % 4", "-3"}, {"half % 2", "0.5"}, {"whole % 0", ""},
	{"money", "1.5"}, {"money * 2", "3"}, {"half * 40", "100"}, {"half * 0", "0"}, {"half / 10000", "0.00025"}, {"half / 100000", "2.5e-05"}, {"half * 4e19", "1e+20"}, {"half / 7.5", "0.3333333333333333"},
	{"half * 4e13", "100000000000000"}, {"half * 5e14", "1250000000000000"}, {"half * 4e15", "1e+16"},
	{"score", "0.7"}, {"wide", "1234567.9"}, {"unscored", ""}, {"score = 0.7", "true"}, {"score >= 0.7", "true"}, {"score IN (0.1, 0.7)", "true"}, {"coalesce(unscored, score) < 0.7", "false"}, {"floor(score * 10)", "7"},
	{"CAST(ticks AS date)", "2026-03-01"},
	{"round(half)", "3"}, {"round(-half)", "-3"}, {"round(half / 2, 1)", "1.3"}, {"round(money)", "2"}, {"round(whole * 15, -1)", "110"}, {"CAST(half AS integer)", "3"},
	{"floor(-half)", "-3"}, {"ceil(money)", "2"}, {"2 ^ -1", "0.5"}, {"(-half) ^ 2", "6.25"}, {"(whole + 2) ^ 0.5", "3"}, {"nothing ^ half", ""}, {"sqrt(whole + 2)", "3"}, {"ln(nothing)", ""}, {"ln(0)", ""}, {"exp(0)", "1"},
	{"greatest(whole, nothing)", "7"}, {"least(nothing, half, money)", "1.5"}, {"least(nothing, null)", ""}, {"coalesce(nothing, whole)", "7"}, {"nullif(whole, 7)", ""},
	{"yes + 1", "2"}, {"yes", "true"}, {"CAST(whole - 5 AS boolean)", "true"}, {"yes IS FALSE", "false"}, {"blank != 'a'", "true"}, {"blank = ''", "true"}, {"digits * 2", "25"},
	{"small < 'B'", "false"}, {"greatest(small, 'B')", "a"}, {"lower(word)", "éclair a,b"}, {"upper(word)", "ÉCLAIR A,B"}, {"word ILIKE 'éc%'", "true"}, {`word LIKE '%\_%'`, "false"},
	{"concat(small, blank, whole)", "a7"}, {"small || blank", ""}, {"trim(digits)", "12.5"}, {"length(word)", "10"}, {"replace(small, '', 'x')", "a"}, {"starts_with(word, 'É')", "true"},
	{"left(word, 2)", "Éc"}, {"left(word, -4)", "Éclair"}, {"left(word, -40)", ""}, {"right(word, 3)", "a,b"}, {"right(word, -7)", "a,b"}, {"right(word, 0)", ""}, {"right(word, 40)", "Éclair a,b"},
	{"substr(word, 2, 3)", "cla"}, {"substr(word, 0, 2)", "É"}, {"substr(word, -3)", "a,b"}, {"substr(word, -3, 1)", "a"}, {"substr(word, 2, -1)", ""}, {"substr(word, 40)", ""},
	{"split_part(word, ',', 2)", "b"}, {"split_part(word, ' ', -1)", "a,b"}, {"split_part(word, ',', 3) IS NULL", "false"}, {"split_part(blank, ',', 1) IS NULL", "true"},
	{`'it''s \n ? $1 %s' || small`, `it's \n ? $1 %sa`},
	{"sunday + 31", "2026-04-01"}, {"sunday - whole", "2026-02-22"}, {"date(early) - date(late)", "1"}, {"date(late)", "2026-03-01"}, {"CAST(late AS timestamp)", "2026-03-01 23:59:59.999999"},
	{"early + interval '2 weeks'", "2026-03-16 01:00:00"}, {"early - interval '1 month'", "2026-02-02 01:00:00"}, {"sunday + interval '-90 minutes'", "2026-02-28 22:30:00"},
	{"extract(epoch from early - late)", "3600.000001"}, {"early - late > interval '59 minutes'", "true"}, {"extract(epoch from interval '2 days')", "172800"}, {"extract(epoch from sunday)", "1772323200"},
	{"extract(dow from sunday)", "0"}, {"extract(isodow from sunday)", "7"}, {"extract(week from sunday)", "9"}, {"extract(doy from sunday)", "60"}, {"extract(quarter from sunday)", "1"},
	{"date_trunc('week', sunday)", "2026-02-23"}, {"instant", "2026-07-01 00:30:00"}, {"date_trunc('quarter', instant)", "2026-07-01"}, {"extract(hour from instant)", "0"},
	{"CAST(iso AS date)", "2026-03-01"}, {"sunday = '2026-03-01'", "true"}, {"late > sunday", "true"}, {"sunday < '2026-03-01 00:01'", "true"},
}

func TestExpressionsWhereEnginesDiffer(t *testing.T) { checkMeanings(t, fixture.Model(t, oneRow)) }

func checkMeanings(t *testing.T, model *metrics.Model) {
	rows, err := model.Rows(t.Context(), model.Project.Sources.All()[0])
	if err != nil {
		t.Fatal(err)
	}
	labels := make([]string, len(meanings))
	for i, meaning := range meanings {
		if labels[i], err = rows.Label(configs.Text{Value: meaning[0]}); err != nil {
			t.Fatal(err)
		}
	}
	from, _ := rows.From() // it has no joins
	checked := 0
	err = model.Engine.Rows(t.Context(), "SELECT "+strings.Join(labels, ",\n")+" FROM "+from, func(row engine.Row) error {
		for i, meaning := range meanings {
			if checked++; row.Text(i) != meaning[1] {
				t.Errorf("%s is %q, want %q", meaning[0], row.Text(i), meaning[1])
			}
		}
		return nil
	})
	if err != nil || checked != len(meanings) {
		t.Errorf("checked %d: %v", checked, err)
	}
}

func TestNestedFormsThatRepeatTheirArgumentAreRefused(t *testing.T) {
	model := fixture.Model(t, oneRow)
	model.Engine.Dialect = dialect.PostgreSQL
	rows, err := model.Rows(t.Context(), model.Project.Sources.All()[0])
	if err == nil {
		_, err = rows.Label(configs.Text{Value: strings.Repeat("round(", 60) + "half" + strings.Repeat(")", 60)})
	}
	if err == nil || !strings.Contains(err.Error(), "too complex") {
		t.Errorf("got %v", err)
	}
}
