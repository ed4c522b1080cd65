//go:build integration

package web

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestBrowserExplores(t *testing.T) {
	b := newSite(t, shop).browse()
	const total = ".panel strong"
	b.open("/explore")
	b.do(chromedp.SendKeys(chromedp.CSS("#add-metric [name=q]"), "paid"))
	b.until(`document.querySelectorAll("#add-metric li").length === 1`)
	b.press("#add-metric li a")
	b.sees(total, "$190")
	b.until(`location.search === "?metric=revenue" && document.title.startsWith("Explore Revenue")`)
	b.press("#add-metric summary")

	b.press("summary[data-key=range]")
	b.press("[href*='range=7d']")
	b.sees(total, "$150")
	b.press("summary[data-key=compare]")
	b.press("[href*='compare=previous']")
	b.sees(".panel dl", "+275.0%")
	b.do(chromedp.Focus(chromedp.CSS(".frame")), chromedp.KeyEvent(kb.Home), chromedp.KeyEvent(kb.ArrowRight))
	b.sees(".tip", "Tue 5 Jan 2027, against 2026-12-29Revenue$20 (before $10)")

	// A filter's list stays open, and keeps the focus, as values are picked by the keyboard.
	b.press("summary[data-key='filter channel']")
	b.sees("[id='filter channel'] li", "web3")
	b.do(chromedp.Focus(chromedp.CSS("[data-key='value channel (blank)']")), chromedp.KeyEvent(" "))
	b.sees(total, "$50")
	b.until(`document.activeElement.ariaChecked === "true"`)
	b.press("[data-key='exclude channel']")
	b.sees(total, "$100")
	b.sees("#result .title p", "channel is not (blank)")

	b.press("summary[data-key='add group']")
	b.press("[href*='by=buyer.country']")
	b.sees(".explored tbody tr", "FR$70")
	b.press("[data-key='sort 1']")
	b.sees(".explored tbody tr", "DE$30")
	b.press(".sql summary")
	b.sees(".sql", "buyers by buyer")

	b.do(chromedp.Evaluate[chromedp.Void]("history.back()"))
	b.sees(".explored tbody tr", "FR$70")
	b.press("#custom-range summary")
	b.do(chromedp.SetValue(chromedp.CSS("[name=from]"), "2027-01-06"))
	b.press("#custom-range button")
	b.sees(total, "$70")
	b.open(strings.TrimPrefix(read(b, chromedp.Evaluate[string]("location.href")), b.url))
	b.sees("#result .title p", "2027-01-06 to 2027-01-10 · by buyer.country · channel is not (blank)")

	// Two clicks before any answer both count, and the second cancels the first's request.
	b.open("/explore?metric=revenue&range=7d")
	b.press("summary[data-key='filter channel']")
	b.sees("[id='filter channel']", "app")
	b.do(chromedp.Evaluate[chromedp.Void](`{
		const plain = fetch;
		window.signals = [];
		window.fetch = (url, options) => (url.startsWith("/explore/result") && signals.push(options.signal), plain(url, options));
		for (const value of ["web", "app"]) document.querySelector("[data-key='value channel " + value + "']").click();
	}`))
	b.sees(total, "$100")
	b.until(`signals.map(signal => signal.aborted).join() === "true,false"`)

	b.open("/metrics")
	b.do(chromedp.SendKeys(chromedp.CSS("main [name=q]"), "money"))
	b.sees(".pager", "1 metric")
	b.press(".metric-list th a")
	b.do(chromedp.WaitVisible(chromedp.CSS(".tile")))
	b.sees(".tile strong", "$150")
	b.sees(".top-cuts table", "web$90")
	b.press(".top-cuts .headed a")
	b.do(chromedp.WaitVisible(chromedp.CSS(".explored")))
	b.sees(".explored tbody tr", "web$90")
}
