package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/stats"
)

// shareColumns names the columns of stats.ShareShape.
var shareColumns = []string{"events_at_or_below", "events_in_all"}

// A pool is events that are ranked together: one variant's, or a treatment's with the control's.
const (
	ownPool  = "own"
	poolWith = "with "
)

// addPercentiles ranks the experiments' events in every cell. Ranks cannot be carried over from one day
// to the next, so this takes events × days.
func (s *statement) addPercentiles(experiments []*Experiment) {
	p := s.newPipeline(experiments)
	for _, e := range experiments {
		s.percentiles[e] = p
		for _, percentile := range e.Percentiles {
			p.addInput(e, percentile)
		}
	}
	var shares, names []string
	for i, in := range p.inputs {
		is := fmt.Sprint("s.metric = ", i+1)
		shares, names = append(shares, is, double(in.Share)), append(names, is, expr.Quote(in.name))
	}
	pooled, keys := p.pooled(p.described(p.observations()))
	cell := "PARTITION BY s." + strings.Join(keys, ", s.")
	ranked := p.extend(pooled, "ranked", "with their ranks in their pools", []item{
		{"place", "row_number() OVER (" + cell + " ORDER BY s.observed) - 1"}, {"events", "count(*) OVER (" + cell + ")"}, {"share", choice(shares)},
	}, "")
	reach := double(stats.BandMultiplier) + " * sqrt(s.share * (1 - s.share) / s.events)"
	ranked = p.extend(ranked, "banded", "with the shares whose percentiles give the standard error", []item{
		{"low_share", "greatest(s.share - " + reach + ", 0)"}, {"high_share", "least(s.share + " + reach + ", 1)"},
	}, p.plan.Dialect.Fence)
	at := func(share string) string { return quantile("s.observed", "s.place", "s.events", share) }
	ranked = p.extend(ranked, "percentiles", "with the percentiles of their pools", []item{
		{"percentile", at("s.share")}, {"low", at("s.low_share")}, {"high", at("s.high_share")}, {"threshold", atOrBelow("s.observed", "s.place", "s.events", "s.share")},
	}, "\n  WINDOW cell AS ("+cell+")")

	keys = append(keys, "variant", "percentile", "low", "high")
	subject := kept(append(slices.Clone(keys), "id")...)
	subjects := p.table("shares", "one row for each subject in a pool", append(slices.Clone(subject),
		item{shareColumns[0], cast("count("+when("1", "s.observed <= s.threshold")+")", sqlDouble)}, item{shareColumns[1], cast("count(*)", sqlDouble)},
	), ranked.name+" AS s"+groupedBy(subject))

	values := p.cellValues()
	maps.Copy(values, map[string]string{
		"part": choice(append(slices.Clone(viewParts), "", expr.Quote(partOverall))), "column": choice(names), "pool": "s.pool", "day": date("s.day"),
		"value": "s.percentile", s.output("low", sqlDouble): "s.low", s.output("high", sqlDouble): "s.high",
	})
	for _, pair := range stats.ShareShape.Pairs {
		a, b := shareColumns[pair[0]], shareColumns[pair[1]]
		values[s.output(sumOf(a), sqlDouble)], values[s.output(productOf(a, b), sqlDouble)] = "sum(s."+a+")", "sum(s."+a+" * s."+b+")"
	}
	s.parts = append(s.parts, part{values, subjects.name + " AS s" + groupedBy(kept(keys...))})
}

// observations returns a row for each event and each percentile, which is null where that does not take it.
func (p *pipeline) observations() table {
	j := p.pair(func(e *Experiment) (feeds []Feed) {
		for _, percentile := range e.Percentiles {
			if !slices.Contains(feeds, percentile.Feed) {
				feeds = append(feeds, percentile.Feed)
			}
		}
		return feeds
	}, false)
	var metrics, observed []string
	for i, in := range p.inputs {
		metrics, observed = append(metrics, fmt.Sprintf("(%d)", i+1)), append(observed, fmt.Sprint("m.metric = ", i+1), j.value(in, j.day()))
	}
	items := append(kept(p.subjectColumns()...), item{"day", j.day()}, item{"metric", "m.metric"}, item{"observed", choice(observed)})
	for _, cut := range p.cutsOf(OfEvent, SinceEntry) {
		items = append(items, item{p.cutColumn(cut), j.segment(cut)})
	}
	return p.table("observations", "each subject's events, once for each percentile", items, j.from+"\n  CROSS JOIN "+values(metrics, "m(metric)"))
}

// pooled repeats each observation for the cells and pools that it is in, and returns the columns that make one.
func (p *pipeline) pooled(observations table) (table, []string) {
	var views, pools []string
	for _, e := range p.experiments {
		n, last := p.number(e), e.Span().To
		views = append(views, fmt.Sprintf("(%d, %d, %d)", n, viewOverall, last))
		for day := e.Days.From; e.HasDailyTotals() && day <= last; day++ {
			views = append(views, fmt.Sprintf("(%d, %d, %d)", n, viewHistory, day))
		}
		for _, cut := range e.Cuts {
			if row := fmt.Sprintf("(%d, %d, %d)", n, p.cutNumber(cut), last); !slices.Contains(views, row) {
				views = append(views, row)
			}
		}
		add := func(member int, pool string, number int) {
			for _, whole := range []bool{true, false} {
				if whole || e.IsStratified() {
					pools = append(pools, fmt.Sprintf("(%d, %s, %s, %d, %t)", n, expr.Quote(FoldName(e.Variants[member])), expr.Quote(pool), number, whole))
				}
			}
		}
		for i, variant := range e.Variants {
			if add(i, ownPool, i); i != e.Control {
				add(i, poolWith+FoldName(variant), i)
				add(e.Control, poolWith+FoldName(variant), i)
			}
		}
	}
	items := append(p.cellKeys(func(cut Cut) string { return "s." + p.cutColumn(cut) }),
		item{"metric", "s.metric"}, item{"day", "v.day"}, item{"pool", "o.pool"}, item{"pool_number", "o.pool_number"})
	var keys []string
	segment := ""
	for i, it := range items {
		switch keys = append(keys, it.name); it.name {
		case "segment":
			segment = it.sql
		case "stratum":
			items[i].sql = choice([]string{"o.whole", "''", "", it.sql})
		case "period":
			items[i].sql = choice([]string{"o.whole", fmt.Sprint(AllStrata.Period), "", it.sql})
		}
	}
	from := fmt.Sprintf(`%s AS s
  JOIN %s ON v.experiment = s.experiment AND v.day >= s.day
  JOIN %s ON o.experiment = s.experiment AND o.variant = s.variant
  WHERE s.observed IS NOT NULL AND s.first_day IS NOT NULL AND (s.left_day IS NULL OR v.day < s.left_day) AND %s IS NOT NULL`,
		observations.name, values(views, "v(experiment, kind, day)"), values(pools, "o(experiment, variant, pool, pool_number, whole)"), segment)
	return p.table("pooled", "once for each cell and pool; kind is -1 for the history, 0 overall, and else a cut's number", append(items, kept("id", "variant", "observed")...), from), keys
}
