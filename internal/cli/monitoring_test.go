package cli_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/deliver/delivertest"
)

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestAFailedCheckHoldsDeliveriesUntilItIsMended(t *testing.T) {
	o := newOffice(t, 1, "")
	o.write("noctua.yaml", `sources:
  orders: {file: orders.csv, time: day, subjects: {shop: shop}}
  shops: {file: shops.csv, describes: {shop: id}, dimensions: [city], checks: {not_null: [city]}}
metrics:
  revenue: {source: orders, agg: sum, of: amount}
reports:
  daily: {metrics: [revenue], periods: [day], schedule: 0 8 * * *, deliver: [{file: daily.json}]}
  cities: {metrics: [revenue], by: [city], periods: [day], schedule: 0 8 * * *, deliver: [{file: cities.json}], alerts: [{email: data@example.com}]}
`)
	o.write("orders.csv", "day,shop,amount\n2026-01-01,1,5\n2026-01-02,2,7\n")
	o.write("shops.csv", "id,city\n1,Kiel\n2,\n")
	exists := func(name string) bool {
		_, err := os.Stat(filepath.Join(o.dir, name))
		return err == nil
	}
	const why = "source \"shops\" fails its check `not_null city`: blank in 1 of 2 rows"
	o.succeeds("run")
	holds(t, o.at(1, 8*time.Hour).exits(1, "run"), why)
	o.at(1, 9*time.Hour).exits(1, "run")
	if run := gjson.Get(o.succeeds("runs", "cities", "--format", "json"), "runs.0"); run.Get("status").Str != "held" || run.Get("error").Str != why {
		t.Error(run)
	}
	holds(t, o.exits(1, "check"), why)
	holds(t, o.exits(1, "report", "cities", "--deliver"), why, "--force", "`except`")
	if !exists("daily.json") || exists("cities.json") || len(o.mail.Messages()) != 1 {
		t.Fatalf("only the report by city rests on shops, and its alert goes once: %d", len(o.mail.Messages()))
	}
	holds(t, strings.Join(strings.Fields(o.mail.Messages()[0].Text), " "), why, "`except`")

	o.write("shops.csv", "id,city\n1,Kiel\n2,Laboe\n")
	o.at(1, 10*time.Hour).succeeds("run")
	if !exists("cities.json") || len(o.mail.Messages()) != 1 {
		t.Error("the mended run was not published quietly")
	}
	o.write("shops.csv", "id,city\n1,\n2,Laboe\n")
	o.succeeds("report", "cities", "--deliver", "--force")
}

// sell writes some days of sales in 40 shops, each scaled by what change says. From one at 0 on, the shops have no row.
func (o *office) sell(days int, change func(day, shop int) float64) *office {
	var rows strings.Builder
	noise := rand.New(rand.NewPCG(1, 2))
	rows.WriteString("day,shop,amount\n")
	for day := range days {
		for shop := 0; shop < 40 && change(day, shop) > 0; shop++ {
			fmt.Fprintf(&rows, "%s,s%d,%.2f\n", firstDay+calendar.Date(day), shop, (1000+100*float64(day%7)+30*noise.NormFloat64())*change(day, shop))
		}
	}
	o.write("orders.csv", rows.String())
	return o.at(days, 9*time.Hour)
}

func TestAnIncidentIsToldOnce(t *testing.T) {
	o := newOffice(t, 1, "")
	o.write("noctua.yaml", `owners:
  Sales team: [{email: sales@example.com}, {webhook: "${`+delivertest.WebhookVariable+`}"}]
sources:
  orders: {file: orders.csv, time: day, dimensions: [shop]}
metrics:
  revenue: {source: orders, agg: sum, of: amount, owner: sales team, watch: {by: [shop]}}
`)
	change := func(day, shop int) float64 {
		if day == 40 || day == 57 || day >= 60 && day < 64 || day >= 70 && shop < 4 {
			return 0.5
		}
		return 1
	}
	told := func(mails, posts int) {
		t.Helper()
		if len(o.mail.Messages()) != mails || len(o.slack.Messages()) != posts {
			t.Fatalf("%d e-mails and %d posts, want %d and %d:\n%s", len(o.mail.Messages()), len(o.slack.Messages()), mails, posts, o.printed)
		}
	}
	o.sell(60, change).succeeds("run")
	told(0, 0) // what is over is no news

	o.sell(61, change)
	for _, process := range []*exec.Cmd{o.start("run"), o.start("run"), o.start("run")} {
		if err := process.Wait(); err != nil {
			t.Error(err)
		}
	}
	told(1, 1)
	holds(t, o.mail.Messages()[0].Subject, "revenue dropped on Mon 2026-03-02")
	o.sell(63, change).succeeds("run")
	o.sell(70, change).succeeds("run")
	told(1, 1)

	// The webhook is down when four shops halve, and is tried again by a process that finds no new data.
	o.slack.FailNext(1, 503)
	holds(t, o.sell(71, change).exits(1, "run"), "an alert did not reach webhook")
	told(2, 1)
	o.succeeds("run")
	o.sell(100, change).succeeds("run")
	told(2, 2)
	holds(t, o.mail.Messages()[1].Text, "Driven by shop = s0:", "Driven by shop = s3:")
	shown := gjson.Get(o.succeeds("anomalies", "--format", "json"), "metrics.0.incidents.#.[from,state]").Raw
	holds(t, strings.Join(strings.Fields(shown), ""), `["2026-03-02","over"],["2026-03-12","new_level"]]`)
}

func TestDaysWithNoRowsAreToldOnce(t *testing.T) {
	o := newOffice(t, 1, "")
	o.write("noctua.yaml", `sources:
  orders: {file: orders.csv, time: day, checks: {not_null: [shop], except: [2026-03-02]}}
metrics:
  revenue: {source: orders, agg: sum, of: amount, owner: ann@example.com, watch: true}
`)
	change := func(day, _ int) float64 {
		if day == 40 || day == 52 || day == 53 || day == 60 {
			return 0
		}
		return 1
	}
	for _, step := range []struct{ days, mails int }{{50, 0}, {55, 1}, {56, 1}, {62, 1}} {
		if o.sell(step.days, change).succeeds("run"); len(o.mail.Messages()) != step.mails {
			t.Fatalf("after %d days, %d e-mails:\n%s", step.days, len(o.mail.Messages()), o.printed)
		}
	}
	holds(t, o.mail.Messages()[0].Subject, "revenue has no data from Sun 2026-02-22 to Mon 2026-02-23")
}

func TestAnAlertOutlivesItsProcess(t *testing.T) {
	o := newOffice(t, 1, "")
	o.write("noctua.yaml", "sources:\n  orders: {file: orders.csv, time: day}\nmetrics:\n  revenue: {source: orders, agg: sum, of: amount, owner: ann@example.com, watch: true}\n")
	o.sell(50, func(day, _ int) float64 { return 1 - 0.2*float64(day/49) })
	for pause := time.Duration(0); len(o.mail.Messages()) == 0 && pause < 20*time.Second; pause += 20*time.Millisecond + pause/2 {
		process := o.start("run")
		time.Sleep(pause)
		_ = process.Process.Kill() // it may have finished
		_ = process.Wait()
	}
	o.succeeds("run")
	o.succeeds("run")
	// A kill between the server's yes and the store's record repeats the message, under the same id.
	if mails := o.mail.Messages(); len(mails) == 0 || len(mails) > 2 || mails[0].MessageID != mails[len(mails)-1].MessageID || mails[0].To[0] != "ann@example.com" {
		t.Errorf("got %+v", mails)
	}
}
