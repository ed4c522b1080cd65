package main

import (
	"fmt"
	"slices"
)

const (
	allEvents = "'events.parquet'"
	totalsBy  = "SELECT %s, count(*) AS events, sum(amount) AS spend FROM %s GROUP BY ALL"
	byDay     = "CAST(ts AS DATE) AS date"
	byWeek    = "CAST(date_trunc('week', ts) AS DATE) AS date"
	byMonth   = "CAST(date_trunc('month', ts) AS DATE) AS date"
	inMarch   = " WHERE ts >= TIMESTAMP '2026-03-01'"
	// searchesSQL has each search, and the user's next booking.
	searchesSQL = `(SELECT s.user_id, s.ts, b.ts AS booked FROM (FROM 'events.parquet' WHERE kind = 'search') AS s
ASOF LEFT JOIN (FROM 'events.parquet' WHERE kind = 'book') AS b ON s.user_id = b.user_id AND s.ts <= b.ts)`
)

var (
	rows, cells, results = inJSON("rows"), inJSON("cells"), inJSON("scorecards.0.results")

	itemsSQL       = fmt.Sprintf(totalsBy, "item", allEvents)
	itemMonthsSQL  = fmt.Sprintf(totalsBy, byMonth+", item", allEvents)
	topItemsSQL    = itemsSQL + " ORDER BY spend DESC LIMIT 10"
	channelsSQL    = fmt.Sprintf(totalsBy, "channel", allEvents)
	manyMetricsSQL = "SELECT date, " + numbered(manyMetrics, "sum(CASE WHEN tag = ? THEN spend ELSE 0 END) AS m?", ", ") + " FROM (" + fmt.Sprintf(totalsBy, byMonth+", tag", allEvents) + ") GROUP BY ALL"
	wideReportSQL  = `SELECT 'm' || tag AS metric, 'mtd' AS period, channel AS "%s", sum(amount) AS value FROM ` + allEvents + inMarch + " GROUP BY ALL"
)

func breadthCases() []breadthCase {
	cases := slices.Concat(queryBreadth(), reportBreadth(), scorecardBreadth(), toolBreadth(), fileBreadth(), serverBreadth(), clientBreadth())
	for i := range cases {
		if cases[i].data.name == "" {
			cases[i].data = shop
		}
	}
	return cases
}

func queryBreadth() []breadthCase {
	query := func(args string) door { return command("query --format json " + args) }
	return []breadthCase{
		{name: "query: by channel", door: query("events,spend --by channel"), read: rows, sql: channelsSQL},
		{name: "query: 500 metrics by month", door: query(numbered(manyMetrics, "m?", ",") + " --grain month"), read: rows, sql: manyMetricsSQL},
		{name: "query: 100,000 items by month", door: query("events,spend --by item --grain month"), read: rows, sql: itemMonthsSQL},
		{name: "query: top 10 of 100,000 items", door: query("events,spend --by item --order -spend --limit 10"), read: rows, sql: topItemsSQL},
		{name: "query: 100,000 joined cities", door: query("events,spend --by city"), read: rows, sql: fmt.Sprintf(totalsBy, "city", withUsers)},
		{name: "query: 100,000 items as CSV", door: command("query events,spend --by item --format csv"), read: inCSV, sql: itemsSQL},
		{name: "query: 100,000 items as a table", door: command("query events,spend --by item"), read: inText, sql: itemsSQL},
		{name: "query: 100,000 items as HTML", door: command("query events,spend --by item --format html"), read: inText, sql: itemsSQL},
		{name: "query: 100,000 items as xlsx", door: command("query events,spend --by item --format xlsx"), read: inWorkbook, sql: itemsSQL},
		{name: "query: a 10% sample of distinct users", door: query("visitors,spend --by channel --sample 10%"), read: inJSON(`[{"channels":rows.#}]`), partOnly: true,
			sql: "SELECT count(DISTINCT channel) AS channels FROM " + allEvents},
		{name: "query: distinct users by day", door: query("visitors --grain day"), read: rows,
			sql: "SELECT " + byDay + ", count(DISTINCT user_id) AS visitors FROM " + allEvents + " GROUP BY ALL"},
		{name: "query: distinct users of 100,000 items", door: query("visitors --by item"), read: rows,
			sql: "SELECT item, count(DISTINCT user_id) AS visitors FROM " + allEvents + " GROUP BY ALL"},
		{name: "query: 7-day distinct users by day", door: query("visitors_7d --grain day"), read: rows,
			sql: `SELECT day + CAST(i AS INTEGER) AS date, count(DISTINCT user_id) AS visitors_7d FROM (SELECT DISTINCT CAST(ts AS DATE) AS day, user_id FROM 'events.parquet'), range(7) AS r(i)
WHERE date <= DATE '2026-03-28' GROUP BY ALL`},
		{name: "query: a percentile of 100,000 items", door: query("p90 --by item"), read: rows, sql: "SELECT item, quantile_cont(amount, 0.9) AS p90 FROM " + allEvents + " GROUP BY ALL"},
		{name: "query: a conversion by week", door: query("search_to_book --grain week --to 2026-03-15"), read: rows,
			sql: "SELECT " + byWeek + ", count(DISTINCT CASE WHEN booked < ts + INTERVAL 7 DAY THEN user_id END) / count(DISTINCT user_id) AS search_to_book FROM " +
				searchesSQL + " WHERE ts < TIMESTAMP '2026-03-16' GROUP BY ALL"},
	}
}

func reportBreadth() []breadthCase {
	report := func(name string) door { return command("report --as-of 2026-03-28 --format json " + name) }
	const items = `SELECT 'events' AS metric, 'mtd' AS period, item AS "segment.item", count(*) AS value FROM ` + allEvents + inMarch + " GROUP BY ALL"
	return []breadthCase{
		{name: "report: 500 metrics", door: report("wide"), read: cells, sql: fmt.Sprintf(wideReportSQL, "segment.channel")},
		{name: "report: top 10 of 100,000 items", door: report("items"), read: cells, sql: "FROM (" + items + ") QUALIFY count(*) OVER (ORDER BY value DESC) <= 10 UNION ALL " +
			"SELECT 'events', 'mtd', NULL, count(*) FROM " + allEvents + inMarch},
		{name: "report: all of 100,000 items", door: report("all_items"), read: cells, sql: items},
		{name: "report: distinct, percentile and conversion", door: report("heavy"), read: cells, partOnly: true,
			sql: `SELECT metric, 'mtd' AS period, country AS "segment.country", value FROM (SELECT country, CAST(count(DISTINCT user_id) AS DOUBLE) AS visitors, quantile_cont(amount, 0.9) AS p90 FROM ` +
				withUsers + inMarch + " GROUP BY ALL) UNPIVOT (value FOR metric IN (visitors, p90))"},
	}
}

// exposed joins the subjects of some rows of a log to their events.
func exposed(log string) string {
	return "(SELECT experiment, variant, user_id, ts AS entered FROM " + log + ") LEFT JOIN " + allEvents + " AS e USING (user_id)"
}

const (
	logOfTwo = "'log.parquet' WHERE experiment = 'two'"
	logOfTen = "'log.parquet' WHERE experiment = 'ten'"
	spent    = "sum(CASE WHEN ts >= entered THEN amount ELSE 0 END)"
)

// meansSQL gives each treatment's size and the mean of a value of its subjects. It has no history, pre-period or cuts.
func meansSQL(log, metric, value string) string {
	return fmt.Sprintf(`SELECT '%s' AS metric, variant, NULL AS dimension, count(*) AS subjects, avg(y) AS mean
FROM (SELECT variant, %s AS y FROM %s GROUP BY variant, user_id) WHERE variant <> 'v0' GROUP BY ALL`, metric, value, exposed(log))
}

var (
	wideMeansSQL = `SELECT 'm' || tag AS metric, NULL AS dimension, sum(amount) / (SELECT count(*) FROM ` + logOfTwo + ` AND variant = 'v1') AS mean FROM ` +
		exposed(logOfTwo) + " WHERE variant = 'v1' AND ts >= entered GROUP BY ALL"
	manyMeansSQL = "SELECT experiment, count(*) AS subjects, avg(y) AS mean FROM (SELECT experiment, variant, " + spent + " AS y FROM " + exposed("'many.parquet'") +
		" GROUP BY experiment, variant, user_id) WHERE variant = 'v1' GROUP BY ALL"
	tenMeansSQL = meansSQL(logOfTen, "spend", spent)
)

func scorecardBreadth() []breadthCase {
	scorecard := func(name string) door { return command("scorecard --format json " + name) }
	spend := meansSQL(logOfTwo, "spend", spent)
	return []breadthCase{
		{name: "scorecard: 2 metrics", door: scorecard("basic"), read: results, sql: spend},
		{name: "scorecard: by day since exposure", door: scorecard("basic --since-exposure --bayes"), read: results, sql: spend},
		{name: "scorecard: 10 variants", door: scorecard("ten"), read: results, sql: tenMeansSQL},
		{name: "scorecard: 500 metrics", door: scorecard("wide"), read: results, sql: wideMeansSQL, partOnly: true},
		{name: "scorecard: 100 experiments", door: command("scorecard --format csv " + numbered(manyExperiments, "e?", " ")), read: inCSV, sql: manyMeansSQL},
		{name: "scorecard: 100,000 cities of subjects", door: scorecard("cities"), read: results, sql: spend},
		{name: "scorecard: 100,000 items of events", door: scorecard("items"), read: results, sql: spend},
		{name: "scorecard: a percentile", door: scorecard("percentile"), read: results,
			sql: "SELECT variant, quantile_cont(amount, 0.9) AS mean FROM " + exposed(logOfTwo) + " WHERE ts >= entered AND variant = 'v1' GROUP BY ALL"},
		{name: "scorecard: distinct items", door: scorecard("distinct"), read: results, sql: meansSQL(logOfTwo, "items", "count(DISTINCT CASE WHEN ts >= entered THEN item END)")},
		{name: "scorecard: a window and a cap", door: scorecard("capped"), read: results,
			sql: meansSQL(logOfTwo, "spend", "least(500, sum(CASE WHEN ts >= entered AND ts < entered + INTERVAL 7 DAY THEN amount ELSE 0 END))")},
		{name: "scorecard: a conversion", door: scorecard("conversion"), read: results,
			sql: "SELECT variant, count(DISTINCT CASE WHEN booked < s.ts + INTERVAL 7 DAY THEN user_id END) / count(DISTINCT user_id) AS mean FROM (FROM " + logOfTwo + ") AS l JOIN " +
				searchesSQL + " AS s USING (user_id) WHERE s.ts >= l.ts AND s.ts < TIMESTAMP '2026-03-22' AND variant = 'v1' GROUP BY ALL"},
	}
}

func toolBreadth() []breadthCase {
	const active = "SELECT count(DISTINCT user_id) AS subjects FROM 'events.parquet' WHERE ts >= TIMESTAMP '%s'"
	rolled := shop
	rolled.project = eventsProject("events.parquet")
	byChannel := command("query events,spend --by channel --format json")
	return []breadthCase{
		{name: "interactions: 100 experiments", door: command("interactions --format json " + numbered(manyExperiments, "e?", " ")), read: inJSON("pairs"), partOnly: true,
			sql: `SELECT 'e0' AS "experiments.0", b.experiment AS "experiments.1", count(*) AS subjects FROM 'many.parquet' AS a JOIN 'many.parquet' AS b USING (user_id)
WHERE a.experiment = 'e0' AND b.experiment <> 'e0' GROUP BY ALL`},
		{name: "power: 3 metrics", door: command("power spend items p90 --among events --format json"), read: inJSON("metrics.0.durations.@reverse.[0]"), partOnly: true, sql: fmt.Sprintf(active, "2026-02-01")},
		{name: "aa: 1,000 splits", door: command("aa spend p90 --among events --format json"), read: inJSON("[@this]"), partOnly: true, sql: fmt.Sprintf(active, "2026-03-01")},
		{name: "anomalies: 100,000 items", door: command("anomalies events --by item --format json"), read: inJSON("metrics.0.series.0.days"), partOnly: true,
			sql: "SELECT " + byDay + ", count(*) AS value FROM " + allEvents + inMarch + " GROUP BY ALL"},
		{name: "assign: 200,000 ids", door: commandReading("ids.txt", "assign ten --as-of 2026-03-01 --format json"), read: inJSON(`[{"ids":assignments.#}]`), partOnly: true,
			sql: "SELECT count(*) AS ids FROM 'users.parquet'"},
		{name: "check: 500 metrics and 100 experiments", door: checkedBy(command("check"), byChannel), read: rows, sql: channelsSQL, partOnly: true},
		{name: "init: 4M events", door: drafted("init events.parquet users.parquet log.parquet", "query events --by channel --format json"), read: rows, partOnly: true,
			sql: "SELECT channel, count(*) AS events FROM " + allEvents + " GROUP BY ALL"},
		{name: "build: a rollup of 100,000 items", data: rolled, door: checkedBy(command("build by_item"), command("query events,spend --by item --format json")), read: rows, sql: itemsSQL, partOnly: true},
	}
}

func fileBreadth() []breadthCase {
	query := command("query events,spend --by channel --format json")
	from := func(files string) string { return fmt.Sprintf(totalsBy, "channel", files) }
	parquet, csv := manyFiles("parquet"), manyFiles("csv")
	return []breadthCase{
		{name: "files: 5,000 Parquet", data: parquet, door: query, read: rows, sql: from("'parts/*/*.parquet'")},
		{name: "files: 5,000 Parquet, again", data: parquet, door: after(query, query), read: rows, sql: from("'parts/*/*.parquet'")},
		{name: "files: 5,000 Parquet, building a rollup", data: parquet, door: checkedBy(command("build by_channel"), query), read: rows, sql: from("'parts/*/*.parquet'")},
		{name: "files: 5,000 CSV", data: csv, door: query, read: rows, sql: from("'parts/*/*.csv'")},
		{name: "files: 5,000 CSV, again", data: csv, door: after(query, query), read: rows, sql: from("'parts/*/*.csv'")},
		{name: "files: a 100 MB CSV", data: largeCSV, door: query, read: rows, sql: from("'events.csv'")},
		{name: "files: a 100 MB CSV, again", data: largeCSV, door: after(query, query), read: rows, sql: from("'events.csv'")},
		{name: "files: a 2 GB CSV", data: hugeCSV, door: query, read: rows, sql: from("'events.csv'")},
		{name: "files: a CSV of 2,000 columns", data: wideCSV, door: query, read: rows, sql: from("'events.csv'")},
		{name: "files: 1M JSON lines", data: jsonLines, door: query, read: rows, sql: from("'events.jsonl'")},
		{name: "files: a 200,000-row xlsx", data: workbook(), door: query, read: rows, sql: from("'events.csv'"), partOnly: true},
	}
}

func serverBreadth() []breadthCase {
	const items = `{"metrics": ["events", "spend"], "by": ["item"]}`
	sizes := "SELECT variant, count(*) AS subjects FROM %s GROUP BY ALL"
	return []breadthCase{
		{name: "API: 100,000 items", door: post("/api/v1/query", items), read: rows, sql: itemsSQL},
		{name: "API: 100,000 items as Arrow", door: post("/api/v1/query?format=arrow", items), read: inArrow, sql: itemsSQL},
		{name: "API: a report of 500 metrics", door: get("/api/v1/reports/wide?as_of=2026-03-28"), read: cells, sql: fmt.Sprintf(wideReportSQL, "segment.channel")},
		{name: "API: a scorecard of 10 variants", door: get("/api/v1/experiments/ten/scorecard"), read: results, sql: tenMeansSQL},
		{name: "OpenFeature: 20,000 exposures, 16 at a time", data: flags, door: exposing(16), read: inJSON("[@this]"), partOnly: true,
			sql: "SELECT count(*) AS logged FROM read_csv('ids.txt', header = false)"},
		{name: "page: all 109 experiments", door: get("/experiments"), read: inText, sql: "SELECT count(*) AS subjects FROM " + logOfTen, partOnly: true},
		{name: "page: a scorecard of 500 metrics", door: get("/experiments/wide"), read: inText, sql: fmt.Sprintf(sizes, logOfTwo), partOnly: true},
		{name: "page: a scorecard of 10 variants", door: get("/experiments/ten"), read: inText, sql: fmt.Sprintf(sizes, logOfTen), partOnly: true},
		{name: "page: a report of 500 metrics", door: get("/reports/wide?as_of=2026-03-28"), read: inText, sql: fmt.Sprintf(wideReportSQL, "channel")},
		{name: "page: a metric", door: get("/metrics/visitors/figures"), read: inText, sql: "SELECT count(DISTINCT user_id) AS visitors FROM " + allEvents + inMarch, partOnly: true},
		{name: "page: exploring 100,000 items", door: get("/explore/result?metric=spend&metric=events&range=all&by=item"), read: inText, sql: topItemsSQL},
		{name: "port: 100,000 items by month", door: port("SELECT date_trunc('month', date) AS date, item, AGG(events) AS events, AGG(spend) AS spend FROM metrics GROUP BY 1, 2"), read: inCSV, sql: itemMonthsSQL},
		{name: "port: 500 metrics by month", door: port("SELECT date_trunc('month', date) AS date, " + numbered(manyMetrics, "m?", ", ") + " FROM metrics GROUP BY 1"), read: inCSV, sql: manyMetricsSQL},
		{name: "port: a running sum over 100,000 items", door: port("SELECT item, sum(spend) OVER (ORDER BY item) AS running FROM (SELECT item, AGG(spend) AS spend FROM metrics GROUP BY 1) AS t"), read: inCSV,
			sql: "SELECT item, sum(sum(amount)) OVER (ORDER BY item) AS running FROM " + allEvents + " GROUP BY item"},
		{name: "port: a join of 100,000 items", read: inCSV, sql: itemsSQL,
			door: port("SELECT a.item, events, spend FROM (SELECT item, AGG(events) AS events FROM metrics GROUP BY 1) AS a JOIN (SELECT item, AGG(spend) AS spend FROM metrics GROUP BY 1) AS b ON a.item = b.item")},
		{name: "port: days of the top 10 items", read: inCSV,
			door: port("SELECT date, item, AGG(events) AS events, AGG(spend) AS spend FROM metrics JOIN (SELECT item AS top, AGG(spend) AS size FROM metrics GROUP BY 1 ORDER BY 2 DESC LIMIT 10) AS t ON item = top GROUP BY 1, 2"),
			sql:  fmt.Sprintf(totalsBy, byDay+", item", allEvents+" SEMI JOIN ("+topItemsSQL+") USING (item)")},
	}
}

func clientBreadth() []breadthCase {
	return []breadthCase{
		{name: "Python: 100,000 items", door: python("query(['events', 'spend'], by='item')"), read: inCSV, sql: itemsSQL},
		{name: "Python: a report of 500 metrics", door: python("report('wide', as_of='2026-03-28')"), read: inCSV, sql: fmt.Sprintf(wideReportSQL, "segment_channel")},
		{name: "R: 100,000 items", door: r("noctua_query(client, c('events', 'spend'), by = 'item')"), read: inCSV, sql: itemsSQL},
		{name: "R: a report of 500 metrics", door: r("noctua_report(client, 'wide', as_of = '2026-03-28')"), read: inCSV, sql: fmt.Sprintf(wideReportSQL, "segment_channel")},
		{name: "Sheets: a report of 500 metrics", door: publish("report wide --as-of 2026-03-28"), read: inCSV, sql: fmt.Sprintf(wideReportSQL, "segment")},
		{name: "Sheets: a scorecard of 10 variants", door: publish("scorecard ten --as-of 2026-03-28"), read: inCSV, sql: tenMeansSQL},
	}
}
