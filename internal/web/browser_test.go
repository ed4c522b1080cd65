//go:build integration

package web

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/noctua-metrics/noctua/internal/app"
)

// tab is headless Chromium on a site. Any error in its console fails the test.
type tab struct {
	*site
	ctx context.Context
}

func (s *site) browse() *tab {
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	// A page that is still gliding after a key would move from under the next click.
	still := chromedp.Flag("disable-smooth-scrolling", true)
	ctx, closeBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], still, chromedp.NoSandbox, chromedp.WindowSize(1280, 900))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Type == chromedp.ConsoleError {
				s.t.Errorf("the console has an error: %v", message)
			}
		}
	}()
	s.t.Cleanup(func() {
		closeTab()
		closeBrowser()
		stop()
		<-read
	})
	return &tab{s, ctx}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func read[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, action)
	if err != nil {
		b.t.Fatal(err)
	}
	return value
}

// open goes to a path, and waits until nothing on the page is pending.
func (b *tab) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.url + path))
	b.settle()
}

func (b *tab) settle() {
	b.t.Helper()
	read(b, chromedp.Poll[bool](`document.readyState === "complete" && !document.querySelector(".pending, [aria-busy=true]")`))
}

// text returns what the first element that matches a selector shows.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return read(b, chromedp.Evaluate[string](fmt.Sprintf("document.querySelector(%q).innerText", selector)))
}

func (b *tab) until(condition string) {
	b.t.Helper()
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool]("!!("+condition+")", chromedp.WithPollingTimeout(20*time.Second))); err != nil {
		b.t.Fatalf("%s: %v\n%s\n%s", condition, err, read(b, chromedp.Evaluate[string]("location.href")), b.text("main"))
	}
}

func (b *tab) sees(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`!document.querySelector("[aria-busy=true]") && document.querySelector(%q)?.textContent.includes(%q)`, selector, text))
}

func (b *tab) press(selector string) {
	b.t.Helper()
	b.until(fmt.Sprintf(`!document.querySelector("[aria-busy=true]") && document.querySelector(%q)?.checkVisibility()`, selector))
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func TestBrowserShowsProgressAndThenTheResult(t *testing.T) {
	s := newSite(t, strings.NewReplacer(
		"% 7 AS n FROM", "% 7 AS n, DATE '2027-01-01' + (range % 9)::INT AS day FROM", "dimensions: [n]", "time: day",
		"reports:\n", "reports:\n  slow: {metrics: [endless]}\n").Replace(changingProject), func(s *siteSettings) { s.limits.Analyses.Running = 1 })
	b := s.browse()
	b.do(chromedp.Navigate(b.url + "/reports/slow"))
	b.until(`document.querySelector("main .pending progress")`)
	// The one slot is taken until the server gives up on the page that was left.
	b.do(chromedp.Navigate(b.url + "/reports/daily?as_of=2027-01-10"))
	b.until(`document.querySelector("main .pending")?.textContent.includes("Waiting for other work")`)
	b.sees(".report .tile strong", "3")
	b.sees("#sources", "orders")
	b.until(`document.title === "daily · Noctua"`)
	s.await("cancelled", func(u app.Usage) bool { return u.InFlight == 0 })
}

func TestBrowserFindsEveryPageHeadedAndFittingAPhone(t *testing.T) {
	long := strings.Repeat("Unbroken", 12)
	s := newSite(t, strings.NewReplacer("Payments", long, "Funnel", long, "Growth", long+", label: "+long+", tags: ["+long+"]", "A shorter checkout", long,
		"experiments:\n", "reports:\n  weekly: {title: "+long+", owner: "+long+", metrics: [buyers], trend: {weeks: 2}, deliver: [{file: "+long+".csv}]}\nexperiments:\n").Replace(experimentsProject))
	s.expect(s.ask(http.MethodPost, "/api/v1/runs", `{"kind": "report", "name": "weekly"}`), http.StatusOK, "published")
	known := lodging()
	stays := &known.Nodes[0]
	stays.Label, stays.Description, stays.Tags, stays.Definition, stays.Columns[0].Name, known.Nodes[5].Name = long, long, []string{long}, long, long, long
	b := s.take(known).browse()
	b.do(chromedp.EmulateViewport(390, 800))
	for path := range strings.FieldsSeq(`/ /home/key-metrics /experiments /experiments/checkout?bayes=1 /experiments/checkout/result?metric=buyers
		/experiments/checkout/lineage?metric=buyers /power /reports /reports/weekly /reports/weekly/deliver /runs /runs/1 /runs/1/edition /sources
		/metrics /metrics/buyers /metrics/buyers/cut?by=channel /explore?metric=buyers&by=channel /metrics/buyers/moves /inbox /search?q=stays /catalog
		/catalog/unread /catalog/team/growth /catalog/person/ana+data@example.com /catalog/source/orders /catalog/dashboard/tableau%2Fstays /catalog/post/posts%2Fwhy
		/catalog/metric/buyers/about /catalog/metric/buyers/lineage /catalog/metric/buyers/history /catalog/team/growth/list?of=owns ` + staysPath) {
		b.open(path)
		if got := read(b, chromedp.Evaluate[[2]int](`[document.querySelectorAll("h1").length, document.documentElement.scrollWidth]`)); got[0] != 1 || got[1] > 390 {
			t.Errorf("%s has %d headings, and is %d pixels wide on a phone", path, got[0], got[1])
		}
	}
}

func TestBrowserKeepsALongMeanOnOneLine(t *testing.T) {
	b := newSite(t, strings.ReplaceAll(experimentsProject, "of: amount}", `of: amount * 1e9, format: "$#,##0.00"}`)).browse()
	b.open("/experiments/checkout")
	b.sees(".result:last-of-type .mean", "$15,000,000,000.00")
	b.until(`[...document.querySelectorAll(".result .mean")].every(mean => {
		const range = new Range();
		range.selectNode(mean.childNodes[1]);
		return range.getClientRects().length === 1;
	})`)
}
