package clients

const (
	supersetStatements = "testdata/superset.sql"
	statementSeparator = "\n----\n"
)

// supersetCharts are time series of a ratio, each with the `noctua query` that gives its points.
var supersetCharts = []struct {
	by, grain, days string
	series          int
	query           []string
}{
	{by: "country", grain: "P1M", days: "No filter", query: []string{"price_per_night", "--by", "country", "--grain", "month"}},
	// The data make this country the dearest.
	{by: "country", grain: "P1W", days: "2026-02-02 : 2026-03-02", series: 1,
		query: []string{"price_per_night", "--by", "country", "--grain", "week", "--from", "2026-02-02", "--to", "2026-03-01", "--where", "country = '007'"}},
}
