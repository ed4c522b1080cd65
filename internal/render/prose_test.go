package render

import (
	"strings"
	"testing"
)

func TestProse(t *testing.T) {
	for markdown, want := range map[string]string{
		"One **night** in `user_id`":           "<p>One <strong>night</strong> in <code>user_id</code></p>",
		"the booked_at and paid_at days":       "<p>the booked_at and paid_at days</p>",
		"# Grain":                              "<h3>Grain</h3>",
		"<script>alert(1)</script>":            "<p>&lt;script&gt;alert(1)&lt;/script&gt;</p>",
		"an ARRAY<b> or <img src=x onerror=y>": "<p>an ARRAY&lt;b&gt; or &lt;img src=x onerror=y&gt;</p>",
		"[a](https://example.com/?b=1&c)":      `<p><a href="https://example.com/?b=1&amp;c">a</a></p>`,
		"[a](/metrics/gbv)":                    `<p><a href="/metrics/gbv">a</a></p>`,
		"[a](JavaScript:alert(1)) b":           "<p>a b</p>",
		"[a](&#106;avascript:alert(1))":        "<p>a</p>",
		"[a](data:image/png;base64,AA)":        "<p>a</p>",
		"<javascript:alert(1)>":                "<p>javascript:alert(1)</p>",
		"![plot](https://example.com/p.png)":   `<p><a href="https://example.com/p.png">plot</a></p>`,
		"|n|\n|-:|\n|1|":                       `<table><thead><tr><th align="right">n</th></tr></thead><tbody><tr><td align="right">1</td></tr></tbody></table>`,
		strings.Repeat(">", 6000):              "<pre>" + strings.Repeat("&gt;", 6000) + "</pre>",
	} {
		if got, err := Prose(markdown); strings.ReplaceAll(string(got), "\n", "") != want || err != nil {
			t.Errorf("%.50s gives %.200s, want %.200s: %v", markdown, got, want, err)
		}
	}
}
