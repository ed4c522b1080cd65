//go:build integration

package web

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func TestBrowserGoesThroughExperiments(t *testing.T) {
	b := newSite(t, experimentsProject).browse()
	shows := func(selector, words string) {
		t.Helper()
		b.do(chromedp.WaitVisible(chromedp.CSS(selector)))
		if b.settle(); !strings.Contains(b.text(selector), words) {
			t.Fatalf("%s lacks %q: %s", selector, words, b.text(selector))
		}
	}
	press := func(selector string) { b.do(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent(kb.Enter)) }

	b.open("/experiments")
	shows(".experiments", "Ship treatment")
	press("#interactions > summary")
	shows("#interactions article", "not assigned independently")
	b.do(chromedp.SendKeys(chromedp.CSS("main input[name=q]"), "shorter"+kb.Enter))
	shows(`.state-tabs a[href$="q=shorter"]`, "All 1")

	press(`a[href="/experiments/checkout"]`)
	shows(".decision", "Ship treatment")
	press(".result > summary")
	shows(".result .cuts", "By platform")
	shows(".result .result-lineage", "Payments")
	if bands := read(b, chromedp.Evaluate[int](`[...document.querySelectorAll(".result .band .area")].filter(band => band.getBBox().height > 0).length`)); bands != 2 {
		t.Errorf("%d charts have a band, want the history and the days since exposure", bands)
	}
	press(".result-details > details > summary")
	shows(".result pre", "orders.parquet")

	press(`a[href$="bayes=1"]`)
	shows(".bayesian", "Chance to win")
	b.do(chromedp.SetValue(chromedp.CSS("#as-of"), "2027-01-03"))
	press(".day-picker button")
	shows(".vitals div:has(progress)", "Day 3 of 10")
	press(`a[aria-label="The day before"]`)
	shows(`.vitals div:has(progress[value="2"])`, "Day 2 of 10")
	press(".menu > summary")
	shows(`.menu a[href$="format=csv"]`, "CSV")
	if csv := b.get(read(b, chromedp.Evaluate[string](`document.querySelector('.menu a[href$="format=csv"]').getAttribute("href")`))); !strings.Contains(csv, ",800,800,") {
		t.Errorf("the download is not of the 800 subjects that each variant had by then: %s", csv)
	}

	press(`a[href^="/power"]`)
	b.do(chromedp.WaitVisible(chromedp.CSS(".power")))
	b.settle()
	b.do(chromedp.SetValue(chromedp.CSS("select[name=among]"), "exposures"), chromedp.SendKeys(chromedp.CSS("input[name=lift]"), "50%"+kb.Enter))
	shows("#answer .lead", "a lift of 50% takes")
}
