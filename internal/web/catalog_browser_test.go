//go:build integration

package web

import (
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// arrive waits for the page that a click or a key leads to.
func (b *tab) arrive(selector, text string) {
	b.t.Helper()
	b.do(chromedp.WaitVisible(selector))
	b.settle()
	b.sees(selector, text)
}

// search types after the slash key. The driver's own slash would be typed too, since it sends the character apart.
func (b *tab) search(keys string) {
	b.t.Helper()
	read(b, chromedp.Evaluate[bool](`document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "/", bubbles: true}))`))
	b.do(chromedp.KeyEvent(keys))
}

func TestBrowserSearchesByKeyboardAndWalksLineage(t *testing.T) {
	b := newSite(t, publishingShop).take(lodging()).browse()
	b.open("/runs")
	b.search("stays_d")
	b.until(`document.activeElement.value === "stays_d" && document.activeElement.ariaExpanded === "true"`)
	b.sees("#suggested", "1 suggestion")
	b.do(chromedp.KeyEvent(kb.Escape))
	b.until(`document.querySelector("#suggestions").hidden && document.activeElement.value === "stays_d"`)
	b.do(chromedp.KeyEvent(kb.ArrowDown), chromedp.WaitVisible("#suggestion-0"), chromedp.KeyEvent(kb.ArrowDown))
	b.until(`document.activeElement.getAttribute("aria-activedescendant") === "suggestion-0"`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.arrive("#columns", "Lisbon")
	b.press(`.graph a[href*="tableau"]`)
	b.arrive("main:has(.picture) h1", "Stays overview")
	b.until(`document.querySelector(".picture img").naturalWidth === 16`)

	b.search("orders" + kb.Enter)
	b.arrive("#results", "Sources 1")
	b.press(`#results a[href="/catalog/source/orders"]`)
	b.arrive("table.sources", "Payments team")
	b.press(`.graph a[href^="/metrics/revenue"]`)
	b.arrive(".metric .graph .active", "revenue")
	b.press(`.graph a[href^="/reports/daily"]`)
	b.arrive("main:has(#editions) .graph .active", "daily")
	b.press(".lineage .headed a")
	b.arrive("#upstream", "orders")
}

func TestBrowserEditsPinsFollowsAndHears(t *testing.T) {
	b := newSite(t, publishingShop).take(lodging()).browse()
	b.open(nodePath(rawTable))
	b.press("#edit-description summary")
	b.until(`document.activeElement.name === "description"`)
	b.do(chromedp.KeyEvent("As *booked*"))
	b.press("#edit-description .primary")
	b.arrive("#description em", "booked")
	b.press("#status summary")
	b.press(`#status [value=deprecated]`)
	b.press("#status .primary")
	b.arrive(".callout.caution", "Deprecated")
	b.press("#follow")
	b.arrive("#follow[value=false]", "Following")

	b.open("/metrics/revenue")
	b.press("#pin summary")
	b.press("#pin .primary")
	b.arrive("#pins li:last-child strong", "75")
	b.press(`[aria-label="Move Revenue earlier"]`)
	b.arrive("#pins li:first-child strong", "75")

	changed := lodging()
	changed.Nodes[1].Definition = "SELECT 1"
	b.take(changed)
	b.open("/")
	b.arrive("#unread", "1")
	b.press(".inbox-link")
	b.arrive(".notices .new", "The definition of table stays has changed")
	b.press(".title button")
	b.arrive(".notices li:not(.new)", "stays")
}
