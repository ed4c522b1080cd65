package metrics_test

import (
	"strings"
	"testing"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/metrics"
)

const marketplace = `-- noctua.yaml --
timezone: Europe/Amsterdam
sources:
  text: &bookings
    file: bookings.csv
    subjects: {guest: user, host: host_id, listing: listing_id}
    dimensions: {channel: lower(channel), long_stay: nights >= 28}
  typed: {<<: *bookings, file: bookings.parquet}
  users: {file: users.csv, describes: {guest: id, host: id}, dimensions: {country: country, home: "CASE WHEN country = 'FR' THEN 'home' ELSE 'away' END"}}
  listings: {file: listings.csv, describes: {listing: id}, subjects: {city: city}}
  cities: {file: cities.csv, describes: {city: name}, dimensions: [country, region]}
-- bookings.csv --
n,user,host_id,listing_id,channel,nights,Sales Amount,order,cancelled,day,at,zip
1,1,2,10,Web,7,100.5,a,true,2026-03-01,2026-02-28T23:30:00Z,007
2,2,1,11,test,28,-20,b,false,2026-03-02,2026-03-02T10:00:00Z,7
3,9007199254740993,,12,,,,it's,,2026-04-01,2026-04-01T10:00:00Z,
-- bookings.parquet.sql --
SELECT * FROM (VALUES
  (1, 1, 2, 10, 'Web', 7, 100.5, 'a', true, DATE '2026-03-01', TIMESTAMPTZ '2026-02-28 23:30:00+00', '007'),
  (2, 2, 1, 11, 'test', 28, -20, 'b', false, DATE '2026-03-02', TIMESTAMPTZ '2026-03-02 10:00:00+00', '7'),
  (3, 9007199254740993, NULL, 12, NULL, NULL, NULL, 'it''s', NULL, DATE '2026-04-01', TIMESTAMPTZ '2026-04-01 10:00:00+00', NULL)
) AS v(n, "user", host_id, listing_id, channel, nights, "Sales Amount", "order", cancelled, day, "at", zip)
-- users.csv --
id,country,rate
1,FR,2
2.0,US,3
-- listings.csv --
id,city
10,Lyon
11,Windhoek
-- cities.csv --
name,country,region
Lyon,FR,Europe
Windhoek,NA,Africa
`

// evaluate returns SQL's value on each booking, with - for null.
func evaluate(t *testing.T, model *metrics.Model, source string, toSQL func(*metrics.Rows) (string, error)) (string, error) {
	definition, _ := model.Project.Sources.Get(source)
	rows, err := model.Rows(t.Context(), definition)
	if err != nil {
		t.Fatal(err)
	}
	sql, err := toSQL(rows)
	if err != nil {
		return "", err
	}
	order, _ := rows.Label(configs.Text{Value: "n"})
	from, err := rows.From()
	if err != nil {
		return "", err
	}
	var values []string
	err = model.Engine.Rows(t.Context(), "SELECT coalesce("+sql+", '-') FROM "+from+" ORDER BY "+order, func(row engine.Row) error {
		values = append(values, row.Text(0))
		return nil
	})
	return strings.Join(values, " "), err
}

func TestExpressions(t *testing.T) {
	model := fixture.Model(t, marketplace)
	for text, want := range map[string]string{
		" sales amount ":                  "100.5 -20 -",
		`"Sales Amount" * guest.rate`:     "201 -60 -",
		"nights / 2":                      "3.5 14 -",
		"1 / (nights - 7)":                "- 0.047619047619047616 -",
		"nights % 4 + 2147483647 * 2":     "4294967297 4294967294 -",
		"order || ':' || nights":          "a:7 b:28 -",
		"concat(upper(order), nights)":    "A7 B28 IT'S",
		"coalesce(nights, 0) + cancelled": "8 28 -",
		"round(nights / 3, 1)":            "2.3 9.3 -",
		"day + 1":                         "2026-03-02 2026-03-03 2026-04-02",
		"day - date '2026-02-28'":         "1 2 32",
		"date(at)":                        "2026-03-01 2026-03-02 2026-04-01",
		"extract(hour from at)":           "0 11 12",
		"date_trunc('month', day)":        "2026-03-01 2026-03-01 2026-04-01",
		"CAST(nights AS text) || 'n'":     "7n 28n -",
		"guest.country":                   "FR US -",
		"host.country":                    "US FR -",
		"host.home":                       "away home -",
		"listing.city.country":            "FR NA -",
		"listing.country":                 "FR NA -",
		"region":                          "Europe Africa -",
		"long_stay":                       "false true -",
		"CASE order WHEN 'a' THEN 1 WHEN 'b' THEN 2 END": "1 2 -",
	} {
		for _, source := range []string{"text", "typed"} {
			got, err := evaluate(t, model, source, func(r *metrics.Rows) (string, error) { return r.Label(configs.Text{Value: text}) })
			if got != want || err != nil {
				t.Errorf("%s over %s = %q, %v; want %q", text, source, got, err, want)
			}
		}
	}
}

func TestAFilterAndItsNegationSplitTheRows(t *testing.T) {
	model := fixture.Model(t, marketplace)
	for text, want := range map[string]string{
		"cancelled":                       "y n n",
		"cancelled = false":               "n y n",
		"channel = 'web'":                 "y n n", // the dimension, and not the column
		"channel != 'test'":               "y n y",
		"channel NOT IN ('test', 'x')":    "y n y",
		"channel = ''":                    "n n y",
		"channel IS NULL":                 "n n y",
		"channel NOT LIKE 't%'":           "y n y",
		"order ILIKE 'IT''S'":             "n n y",
		"nights BETWEEN 1 AND 7":          "y n n",
		"nights > 10 OR cancelled":        "y y n",
		"nights > '10'":                   "n y n",
		"zip = '007'":                     "y n n",
		"user = 9007199254740992":         "n n n",
		"user = 9007199254740993":         "n n y",
		"day >= '2026-03-02'":             "n y y",
		"at >= '2026-03-01'":              "y y y",
		"at < day + interval '1 hour'":    "y n n",
		"guest.country != host.country":   "y y y",
		"order = 'x'' OR ''1'' = ''1'":    "n n n",
		"cancelled IS NOT TRUE -- a note": "n y y",
	} {
		for _, source := range []string{"text", "typed"} {
			for filter, want := range map[string]string{text: want, "NOT (" + text + "\n)": strings.NewReplacer("y", "n", "n", "y").Replace(want)} {
				got, err := evaluate(t, model, source, func(r *metrics.Rows) (string, error) {
					sql, err := r.Filter(configs.Text{Value: filter})
					return "CASE WHEN " + sql + " THEN 'y' ELSE 'n' END", err
				})
				if got != want || err != nil {
					t.Errorf("%s over %s = %q, %v; want %q", filter, source, got, err, want)
				}
			}
		}
	}
}

func TestFiltersThatAreRefused(t *testing.T) {
	model := fixture.Model(t, marketplace)
	for text, says := range map[string]string{
		"country = 'FR'":     "write guest.country or host.country or listing.city.country",
		"nigths > 1":         `did you mean "nights"`,
		"guest.contry = 'x'": `did you mean "guest.country"`,
		`channel = "web"`:    `no column "web"`,
		"nights = NULL":      "IS NULL",
		"day > 'yesterday'":  "is not a date",
		"day > 5":            "is a number, not a date",
		"lower(order)":       "not true or false",
		"nights":             `"7"`,
		"CASE order WHEN true THEN 1 ELSE 2 END || '' = '1'": "true or false",
		"order > 1": `"a" is not a number`,
	} {
		for _, source := range []string{"text", "typed"} {
			_, err := evaluate(t, model, source, func(r *metrics.Rows) (string, error) {
				sql, err := r.Filter(configs.Text{Value: text})
				return "CAST(" + sql + " AS VARCHAR)", err
			})
			if err == nil || !strings.Contains(err.Error(), says) {
				t.Errorf("%s over %s: got %v, want %q", text, source, err, says)
			}
		}
	}
}
