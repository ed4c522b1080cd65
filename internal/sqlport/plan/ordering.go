package plan

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// ordering is an ORDER BY.
type ordering struct {
	keys                   []*expr
	descending, nullsFirst []bool
}

func (s *scope) orderBy(items []*pg.Node, targets []column) (o ordering) {
	for _, item := range items {
		by := item.GetSortBy()
		if by.SortbyDir == pg.SortByDir_SORTBY_USING {
			unsupported(by.Location, "ORDER BY … USING")
		}
		descending := by.SortbyDir == pg.SortByDir_SORTBY_DESC
		o.keys, o.descending = append(o.keys, s.typed(s.output(by.Node, targets, true))), append(o.descending, descending)
		o.nullsFirst = append(o.nullsFirst, by.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST || descending && by.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST)
	}
	return o
}

// compare orders two rows that end in the values of the keys.
func (o ordering) compare(a, b row) int {
	a, b = a[len(a)-len(o.keys):], b[len(b)-len(o.keys):]
	for i := range o.keys {
		switch {
		case a[i] == nil && b[i] == nil:
		case a[i] == nil || b[i] == nil:
			if (a[i] == nil) == o.nullsFirst[i] {
				return -1
			}
			return 1
		default:
			if order := compare(a[i], b[i]); order != 0 && o.descending[i] {
				return -order
			} else if order != 0 {
				return order
			}
		}
	}
	return 0
}

func (p *planner) sort(kept []row, o ordering) {
	slices.SortStableFunc(kept, func(a, b row) int {
		p.spend(len(o.keys))
		return o.compare(a, b)
	})
}
