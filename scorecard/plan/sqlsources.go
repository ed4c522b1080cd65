package plan

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/expr"
)

// reader is an experiment with one of its feeds.
type reader struct {
	*Experiment
	feed Feed
}

// addSourceTotals adds what is over all of a feed's rows, whoever's they are: the time of the last, and the company totals.
func (s *statement) addSourceTotals() {
	var readers []reader
	for _, e := range s.experiments {
		for _, feed := range e.EventFeeds() {
			readers = append(readers, reader{e, feed})
		}
	}
	for _, together := range groupBy(readers, func(r reader) Feed { return r.feed }) {
		s.addFeedTotals(together)
	}
}

func (s *statement) addFeedTotals(readers []reader) {
	feed := readers[0].feed
	r := newScan(feed.Source)
	// The totals are taken in two steps, the first by subject for the rows that some count of subjects takes.
	var partial []item
	var whole, rows []string
	counted := []string{"false"}
	add := func(e *Experiment, part, column, first, second string) {
		at := slices.IndexFunc(partial, func(it item) bool { return it.sql == first })
		if at < 0 {
			at = len(partial)
			name := fmt.Sprint("total_", at+1)
			partial, whole = append(partial, item{name, first}), append(whole, fmt.Sprintf(second, "s."+name))
		}
		rows = append(rows, fmt.Sprintf("(%s, %s, %s, %d)", expr.Quote(s.label(e)), expr.Quote(part), expr.Quote(column), at+1))
	}
	id, time := r.column(feed.ID.SQL, "id"), "0"
	if feed.Source.Time != "" {
		time = r.column(cast(feed.Source.Time, sqlInteger), "micros")
	}
	between := func(from, to int64) string { return fmt.Sprintf("%s >= %d AND %[1]s < %[3]d", time, from, to) }
	first, end := int64(math.MaxInt64), int64(math.MinInt64)
	for _, e := range readers {
		first, end = min(first, s.plan.DayStart(e.Days.From)), max(end, s.plan.DayStart(e.Span().To+1))
	}
	within := func(from, to int64) string {
		if feed.Source.Time == "" || from == first && to == end {
			return ""
		}
		return between(from, to)
	}
	for _, reader := range readers {
		e := reader.Experiment
		add(e, partLatest, "", "max("+when(time, id+" IS NOT NULL", within(s.plan.DayStart(e.Days.From), s.plan.DayStart(e.Days.To+1)))+")", "max(%s)")
		for _, i := range e.Company {
			c := e.Columns[i]
			if c.Feed != feed {
				continue
			}
			value := r.column(measureOf(c).sql, c.Name)
			total, name := when(value, within(s.plan.CompanyBounds(e, c))), s.moments[e].inputsOf[e][i].name
			if c.Op != Any {
				add(e, partCompany, name, "sum("+total+")", "coalesce(sum(%s), 0)")
				continue
			}
			add(e, partCompany, name, "max("+when(total, id+" IS NOT NULL")+")", "count(%s)")
			if !slices.Contains(counted, value+" IS NOT NULL") {
				counted = append(counted, value+" IS NOT NULL")
			}
		}
	}
	from := s.read(r, "whoever's they are")
	if feed.Source.Time != "" {
		from += " WHERE " + between(first, end)
	}
	if len(counted) > 1 {
		from += "\n  GROUP BY " + when(id, strings.Join(counted[1:], " OR "))
	}
	partials := s.table(feed.Source.Name+"_partials", "by subject, where subjects are counted", partial, from)
	var totals []item
	var cases []string
	for i, it := range partial {
		totals, cases = append(totals, item{it.name, cast(whole[i], sqlDouble)}), append(cases, fmt.Sprint("x.total = ", i+1), "s."+it.name)
	}
	t := s.table(feed.Source.Name+"_totals", "the times of the last rows, and the company's totals", totals, partials.name+" AS s")
	s.parts = append(s.parts, part{
		map[string]string{"experiment": "x.experiment", "part": "x.part", "column": "x.name", "dimension": expr.Quote(s.feedLabel(feed)), "value": choice(cases)},
		t.name + " AS s CROSS JOIN " + values(rows, "x(experiment, part, name, total)"),
	})
}

// addKeyChecks adds a row for each feed that describes a subject in two ways, be it in an experiment or not.
func (s *statement) addKeyChecks() {
	type use struct {
		Label
		experiment *Experiment
	}
	var uses []use
	for _, e := range s.experiments {
		for _, cut := range e.SubjectCuts() {
			if cut.Kind == OfSubject {
				uses = append(uses, use{cut.Labels[0], e})
			}
		}
	}
	for _, together := range groupBy(uses, func(u use) Feed { return u.Feed }) {
		feed, e := together[0].Feed, together[0].experiment
		r := newScan(feed.Source)
		id := s.id(r, feed, e.Subject)
		var differs []string
		for _, same := range groupBy(together, func(u use) string { return u.SQL }) {
			differs = append(differs, fmt.Sprintf("min(%s) <> max(%[1]s)", r.column("coalesce("+same[0].SQL+", '')", "label")))
		}
		repeated := s.table(feed.Source.Name+"_repeated", "keys with rows that contradict each other", []item{{"id", id}},
			fmt.Sprintf("%s WHERE %s IS NOT NULL\n  GROUP BY %[2]s HAVING %s", s.read(r, "what describes the subjects"), id, strings.Join(differs, " OR ")))
		s.parts = append(s.parts, part{
			map[string]string{"experiment": expr.Quote(s.label(e)), "part": expr.Quote(partRepeated), "dimension": expr.Quote(s.feedLabel(feed)), "subjects": "count(*)"},
			repeated.name + " AS s HAVING count(*) > 0",
		})
	}
}
