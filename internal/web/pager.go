package web

import (
	"math"
	"strconv"

	"github.com/noctua-metrics/noctua/internal/app"
)

// pager leads through a long list.
type pager struct {
	Number, First, Last, Total int64
	Previous, Next             string
}

// askedPage reads the number of a page of some length.
func (r *request) askedPage(length int64) (app.Paging, error) {
	number, err := strconv.ParseInt(r.DefaultQuery("page", "1"), 10, 64)
	if err != nil || number < 1 || number > math.MaxInt32 {
		return app.Paging{}, app.Errorf(app.Invalid, "page: %q is not a page's number; they start at 1", r.Query("page"))
	}
	return app.Paging{Number: number, Length: length}, nil
}

func (r *request) pager(paging app.Paging, shown, total int) pager {
	p := pager{Number: paging.Number, First: int64(paging.Offset() + 1), Last: int64(paging.Offset() + shown), Total: int64(total)}
	at := func(number int64) string {
		return withQuery(r.Request.URL.EscapedPath(), r.Request.URL.Query(), "page", strconv.FormatInt(number, 10))
	}
	if paging.Number > 1 {
		p.Previous = at(paging.Number - 1)
	}
	if p.Last < p.Total {
		p.Next = at(paging.Number + 1)
	}
	return p
}
