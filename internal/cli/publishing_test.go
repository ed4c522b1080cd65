package cli_test

import (
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/internal/deliver/delivertest"
	"github.com/noctua-metrics/noctua/internal/fixture"
	"github.com/noctua-metrics/noctua/sheets/sheetstest"
)

// office is a project whose destinations are all on loopback. Its orders are of n on the nth day from firstDay.
type office struct {
	t       *testing.T
	dir     string
	google  *sheetstest.Server
	mail    *delivertest.SMTP
	slack   *delivertest.Webhook
	now     time.Time
	printed string
}

var firstDay = calendar.NewDate(2026, 1, 1)

const officeYAML = `sources:
  orders: {file: orders.csv, time: day}
metrics:
  revenue: {source: orders, agg: sum, of: amount}
reports:
  daily:
    metrics: [revenue]
    periods: [day]
    compare: [dod]
    schedule: 0 8 * * *
`

func newOffice(t *testing.T, days int, publishing string) *office {
	t.Parallel()
	o := &office{t: t, dir: t.TempDir(), google: sheetstest.Start(t), mail: delivertest.StartSMTP(t), slack: delivertest.StartWebhook(t)}
	o.google.AddSpreadsheet("book")
	orders := "day,amount\n"
	for n := range days {
		orders += fmt.Sprintf("%s,%d\n", firstDay+calendar.Date(n), n+1)
	}
	o.write("orders.csv", orders)
	o.write("noctua.yaml", officeYAML+publishing)
	o.at(0, 9*time.Hour).succeeds("run")
	return o
}

func (o *office) write(name, content string) {
	if err := os.WriteFile(filepath.Join(o.dir, name), []byte(content), 0o600); err != nil {
		o.t.Fatal(err)
	}
}

// at sets the clock to a time of the day after the nth.
func (o *office) at(n int, timeOfDay time.Duration) *office {
	o.now = (firstDay + calendar.Date(n)).Start(time.UTC).Add(timeOfDay)
	return o
}

func (o *office) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(o.t.Context(), "noctua", args...)
	command.Dir, command.Env = o.dir, slices.Concat(o.google.Env(), o.mail.Env(), o.slack.Env(), []string{"NOCTUA_NOW=" + o.now.Format(time.RFC3339)})
	return command
}

func (o *office) exits(code int, args ...string) string {
	o.t.Helper()
	command := o.command(args...)
	output, err := command.CombinedOutput()
	if o.printed += string(output); command.ProcessState.ExitCode() != code {
		o.t.Fatalf("noctua %s: %v, want exit %d:\n%s", args, err, code, output)
	}
	return string(output)
}

func (o *office) succeeds(args ...string) string {
	o.t.Helper()
	return o.exits(0, args...)
}

func (o *office) start(args ...string) *exec.Cmd {
	command := o.command(args...)
	if err := command.Start(); err != nil {
		o.t.Fatal(err)
	}
	return command
}

func (o *office) shows(tab, text string) bool {
	return slices.Contains(slices.Concat(o.google.Cells("book", tab)...), text)
}

func (o *office) mentions(text string, parts ...string) {
	o.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			o.t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

const everywhere = `    deliver:
      - sheets: {spreadsheet: "https://docs.google.com/spreadsheets/d/book/edit#gid=0", tab: Daily}
      - sheets: {spreadsheet: book, tab: "Daily {date}", data_tab: Figures}
      - email: {to: [board@example.com], subject: "Sales on {date}"}
      - webhook: ${` + delivertest.WebhookVariable + `}
`

func TestASlotReachesEveryDestinationOnce(t *testing.T) {
	o := newOffice(t, 40, everywhere)
	o.mentions(o.at(1, time.Hour).succeeds("check", "--deliveries"), `tab "Daily" of spreadsheet book`, "e-mail board@example.com", "webhook")
	if tabs := o.google.Tabs("book"); len(tabs) != 1 || len(o.mail.Messages())+len(o.slack.Messages()) > 0 {
		t.Fatalf("the check published something; the tabs are %q", tabs)
	}
	o.mail.FailNext(1, 451)
	o.at(1, 8*time.Hour).exits(1, "run")
	o.at(1, 9*time.Hour).succeeds("run")
	o.at(1, 10*time.Hour).succeeds("run")
	mails := o.mail.Messages()
	if len(mails) != 1 || mails[0].Subject != "Sales on 2026-01-01" || len(o.slack.Messages()) != 1 || len(o.google.Landed("book", "Daily")) != 1 {
		t.Fatalf("got %d e-mails, %d posts and %v in the sheet", len(mails), len(o.slack.Messages()), o.google.Landed("book", "Daily"))
	}
	o.at(37, 8*time.Hour).succeeds("report", "daily", "--as-of", "2026-02-06", "--deliver")
	if !o.shows("Daily", "37") || !o.shows("Figures", "37") || !o.shows("Daily 2026-02-06", "37") || !o.shows("Daily 2026-01-01", "1") {
		t.Errorf("the tabs are %q, and Daily has %q", o.google.Tabs("book"), o.google.Cells("book", "Daily"))
	}

	// Catching up fills the dated tabs, and leaves the latest on the others.
	if o.at(37, 9*time.Hour).succeeds("run"); !o.shows("Daily 2026-01-09", "9") || !o.shows("Figures", "37") || !o.shows("Daily", "37") {
		t.Errorf("the tabs are %q, and Figures has %q", o.google.Tabs("book"), o.google.Cells("book", "Figures"))
	}

	// The sheet itself knows what it shows, even to a project that has lost its history.
	if err := os.RemoveAll(filepath.Join(o.dir, ".noctua")); err != nil {
		t.Fatal(err)
	}
	o.mentions(o.exits(1, "report", "daily", "--as-of", "2026-01-20", "--deliver"), "2026-02-06", "--force")
	if o.succeeds("report", "daily", "--as-of", "2026-01-20", "--deliver", "--force"); !o.shows("Daily", "20") {
		t.Errorf("Daily has %q", o.google.Cells("book", "Daily"))
	}
}

func TestFailuresAreAlertedAndShowNoSecret(t *testing.T) {
	o := newOffice(t, 1, everywhere)
	key, err := os.ReadFile(o.google.KeyFile)
	if err != nil {
		t.Fatal(err)
	}
	account := gjson.GetBytes(key, "client_email").Str
	o.google.Unshare("book")
	o.mentions(o.exits(1, "check", "--deliveries"), "noctua.yaml:12", account)
	o.slack.FailNext(1, 500)
	o.mentions(o.at(1, 8*time.Hour).exits(1, "run"), account)
	o.at(2, 14*time.Hour).exits(1, "run")
	var mailed, posted string
	for _, mail := range o.mail.Messages() {
		mailed += mail.Subject + "\n" + strings.Join(strings.Fields(mail.Text), " ")
	}
	for _, post := range o.slack.Messages() {
		posted += post.Text
	}
	o.mentions(mailed, "needs attention", account, "orders is complete only through 2026-01-01")
	o.mentions(posted, "needs attention", "orders is complete only through 2026-01-01")

	o.succeeds("runs", "--format", "json")
	kept := o.printed
	err = filepath.WalkDir(o.dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // a folder has none
		kept += string(content)
		return err
	})
	keyLine := strings.Split(gjson.GetBytes(key, "private_key").Str, "\n")[1]
	for _, secret := range []string{delivertest.WebhookToken, delivertest.Password, url.QueryEscape(delivertest.Password), keyLine} {
		if err != nil || strings.Contains(kept, secret) {
			t.Errorf("%q was shown or stored (%v)", secret, err)
		}
	}
}

func TestServePicksUpEditsAndOutlivesBrokenOnes(t *testing.T) {
	o := newOffice(t, 0, "    deliver: [{file: out/old.json}]\n")
	o.write("orders.csv", "day,amount\n2025-12-31,1\n2026-01-01,2\n")
	o.write("noctua.yaml", strings.Replace(officeYAML, "0 8 *", "0 9 *", 1)+"    deliver: [{file: out/old.json}]\n")
	o.succeeds("run")
	o.write("noctua.yaml", "reports: [")
	server := o.at(1, 9*time.Hour).start("serve", "--listen", "127.0.0.1:0")
	await(t, "the last sound definitions to run", func() bool {
		_, err := os.Stat(filepath.Join(o.dir, "out", "old.json"))
		return err == nil
	})
	o.write("noctua.yaml", strings.Replace(officeYAML, "    schedule: 0 8 * * *\n", "", 1))
	await(t, "the edit to be picked up", func() bool { return countRows(t, o.dir, "schedules WHERE missing_since > 0") == 1 })
	if err := server.Process.Kill(); err != nil || server.Wait() == nil {
		t.Errorf("the server had stopped by itself (%v)", err)
	}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting for %s", what)
		}
	}
}

func countRows(t *testing.T, dir, table string) (rows int) {
	db, err := sql.Open("sqlite", filepath.Join(dir, ".noctua", "state.db")+"?_pragma=busy_timeout(10000)")
	if err == nil {
		err = errors.Join(db.QueryRowContext(t.Context(), "SELECT count(*) FROM "+table).Scan(&rows), db.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestTwoSchedulersKilledAtRandomPublishEachSlotOnce(t *testing.T) {
	slots := fixture.Rounds(100)
	o := newOffice(t, slots, `    deliver:
      - sheets: {spreadsheet: book, tab: Daily}
      - file: out/latest.json
  archive: {metrics: [revenue], periods: [day], compare: [dod], schedule: 0 8 * * *, deliver: [{file: "out/{date}.xlsx"}]}
`)
	began := time.Now()
	o.at(1, 8*time.Hour).succeeds("run")
	usual := time.Since(began)

	random, files := rand.New(rand.NewPCG(4, 4)), map[string][]byte{}
	checkFiles := func() {
		paths, _ := filepath.Glob(filepath.Join(o.dir, "out", "2*.xlsx"))
		for _, path := range paths {
			content, err := os.ReadFile(path)
			if err != nil || files[path] != nil && !bytes.Equal(files[path], content) {
				t.Fatalf("%s changed (%v)", path, err)
			}
			files[path] = content
		}
	}
	for day := 1; day < slots; checkFiles() {
		day += min(random.IntN(3), 1) // a third of the pairs come back to the same slot
		o.at(day, 8*time.Hour)
		var running sync.WaitGroup
		pair := []*exec.Cmd{o.start("serve", "--listen", "127.0.0.1:0"), o.start("serve", "--listen", "127.0.0.1:0")}
		// The worst moment is after Google has taken a write, and before anybody has heard so.
		killsAfterWrite := random.IntN(4) == 0
		o.google.AfterWrite(func() {
			for i := 0; i < len(pair) && killsAfterWrite; i++ {
				_ = pair[i].Process.Kill() // it may be dead already
			}
		})
		for _, server := range pair {
			life := time.Duration(random.Float64() * 2 * float64(usual))
			running.Go(func() {
				time.Sleep(life)
				_ = server.Process.Kill()
				if err := server.Wait(); server.ProcessState.Exited() {
					t.Errorf("a scheduler stopped by itself: %v", err)
				}
			})
		}
		running.Wait()
	}
	o.succeeds("run")
	checkFiles()

	runs := gjson.Get(o.succeeds("runs", "--format", "json", "--limit", "1000"), "runs").Array()
	statuses, interrupted := map[string]int{}, 0
	for _, run := range runs {
		if statuses[run.Get("name").Str+" "+run.Get("status").Str]++; run.Get("attempts").Int() > 1 || run.Get("deliveries.#(attempts>1)").Exists() {
			interrupted++
		}
	}
	landed := o.google.Landed("book", "Daily")
	t.Logf("%v; %d runs were taken up after a kill; %d editions landed", statuses, interrupted, len(landed))
	if statuses["daily published"]+statuses["daily superseded"] != slots || statuses["archive published"] != slots || len(runs) != 2*slots || len(files) != slots {
		t.Errorf("the runs are %v, with %d files", statuses, len(files))
	}
	if len(landed) != statuses["daily published"] {
		t.Errorf("the history says %v, but %d editions landed", statuses, len(landed))
	}
	for i := 1; i < len(landed); i++ {
		if landed[i].AsOf <= landed[i-1].AsOf {
			t.Errorf("%s landed after %s", landed[i].AsOf, landed[i-1].AsOf)
		}
	}
	latest, _ := os.ReadFile(filepath.Join(o.dir, "out", "latest.json"))
	if !o.shows("Daily", fmt.Sprint(slots)) || gjson.GetBytes(latest, "cells.0.value").Int() != int64(slots) {
		t.Errorf("the last slot is not on top: %q, %s", o.google.Cells("book", "Daily"), latest)
	}
	lastSlot := firstDay + calendar.Date(slots)
	o.succeeds("runs", "archive", "--on", lastSlot.String(), "-o", "again.xlsx")
	if again, _ := os.ReadFile(filepath.Join(o.dir, "again.xlsx")); !bytes.Equal(again, files[filepath.Join(o.dir, "out", (lastSlot-1).String()+".xlsx")]) {
		t.Error("the stored result does not give the same file again")
	}
}
