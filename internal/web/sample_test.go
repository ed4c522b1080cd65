package web

import (
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestAPreviewIsNeverTakenForExactFigures(t *testing.T) {
	s := newSite(t, shop)
	const query = "metric=orders&range=7d&by=channel&compare=previous"
	exact := s.explored(query)
	for _, rows := range []string{"", "&rows=periods"} {
		page := s.get("/explore?sample=100%25&" + query + rows)
		for _, want := range []string{"estimated from a 100% sample", "95% interval: 5 to 5", "Get exact figures"} {
			if !strings.Contains(page, want) {
				t.Errorf("the preview lacks %q", want)
			}
		}
	}
	if file := s.get("/explore/download?format=csv&sample=10%25&" + query); !strings.Contains(file, "(sample)") || !strings.Contains(file, "orders_previous_growth_high") {
		t.Errorf("a preview's download is %q", file)
	}
	if again := s.explored(query); !slices.EqualFunc(again, exact, slices.Equal) {
		t.Errorf("after a preview the exact figures are %q, want %q", again, exact)
	}
	for _, c := range []struct {
		body, want string
		status     int
	}{
		{`{"metrics": ["orders"], "sample": "10%"}`, `"orders_low"`, http.StatusOK},
		{`{"metrics": ["orders"]}`, `"orders":7}],"notes":[]}`, http.StatusOK},
		{`{"metrics": ["orders"], "sample": "ten"}`, "writeapercentage", http.StatusBadRequest},
		{`{"metrics": ["subscribers"], "sample": "10%"}`, "sample_by", http.StatusBadRequest},
	} {
		if got := s.ask(http.MethodPost, "/api/v1/query", c.body); got.status != c.status || !strings.Contains(strings.Join(strings.Fields(got.body), ""), c.want) {
			t.Errorf("%s: got %d %s", c.body, got.status, got.body)
		}
	}
}
