package scorecard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/metrics"
	"github.com/noctua-metrics/noctua/scorecard/plan"
)

// link keys a source's rows by the experiment's subject, through another that a `links` source pairs with it.
// Each of those belongs to the first exposed of the subjects that it is paired with.
type link struct {
	*analysis
	track  *track
	events *read
	feed   plan.Feed
	alias  string

	pairs       *metrics.Rows
	own, other  configs.Key // of the pairs: the experiment's subject, and the one that the events have
	otherInRows engine.ID
	owners      string // SQL, once the days are known
	// settled is the last day on which a link was made that gave an owner to events of an earlier one.
	settled calendar.Date
}

func (a *analysis) linkOf(feed plan.Feed) *link {
	if i := slices.IndexFunc(a.links, func(l *link) bool { return l.feed == feed }); i >= 0 {
		return a.links[i]
	}
	return nil
}

func (a *analysis) linkedFeed(t *track, r *read, user configs.Text) (plan.Feed, error) {
	if i := slices.IndexFunc(a.links, func(l *link) bool { return l.track == t && l.events == r }); i >= 0 {
		return a.links[i].feed, nil
	}
	l := &link{analysis: a, track: t, events: r, alias: fmt.Sprint("linked_", r.links+1)}
	pairs, err := l.choose(user)
	if err != nil {
		return plan.Feed{}, err
	}
	if l.pairs, err = a.model.Rows(a.ctx, pairs); err != nil {
		return plan.Feed{}, err
	}
	l.otherInRows, _, err = r.rows.Subject(l.other.Subject)
	l.feed = plan.Feed{Source: r.source, ID: engine.ID{SQL: l.alias + ".owner", Integer: a.main.Log.ID.Integer}}
	r.links, a.links = r.links+1, append(a.links, l)
	return l.feed, err
}

// choose finds the one way from the events to the experiment's subject.
func (l *link) choose(user configs.Text) (pairs *configs.Source, err error) {
	subject, source := l.definition.Subject, l.events.rows.Source()
	has := metrics.SubjectNames(source)
	var ways []string
	for _, way := range l.model.Links(source, subject) {
		pairs, l.own, l.other = way.Source, way.Own, way.Other
		ways = append(ways, fmt.Sprintf("%s in %s", way.Other.Subject, way.Source.Name))
	}
	lacks := fmt.Sprintf("%q comes from source %q, which lacks the experiment's subject, %s", user.Value, source.Name, subject)
	switch {
	case len(ways) > 1:
		return nil, user.Problem(0, lacks+", and is linked to it in several ways: "+strings.Join(ways, ", "), "keep one `links` source for the pair; a `sql:` source can unite several")
	case len(ways) == 1 && pairs.Broken:
		return nil, metrics.ErrBroken
	case len(ways) == 1:
		return pairs, nil
	case len(has) == 0:
		return nil, user.Problem(0, lacks, fmt.Sprintf("add %s to that source's `subjects` (it has no `subjects`)", subject))
	}
	return nil, user.Problem(0, lacks, fmt.Sprintf("add %s to that source's `subjects` (it has %s), or add a source with `links: {%[1]s: COLUMN, %[3]s: COLUMN}`", subject, strings.Join(has, ", "), has[0]))
}

// join adds the owners to the events' source.
func (l *link) join() error {
	zone, log := l.model.Project.Timezone, l.main.Log
	own, err := l.pairs.Linked(l.own)
	if err != nil {
		return err
	}
	other, err := l.pairs.Linked(l.other)
	if err != nil {
		return err
	}
	known, made := "true", "0"
	if l.pairs.Source().Time.IsSet() {
		clock, err := l.pairs.Clock()
		if err != nil {
			return err
		}
		known = fmt.Sprintf("(%s < %s OR %[1]s IS NULL)", clock.SQL, clock.DayStart(l.track.Span().To+1, zone))
		made = "coalesce(" + clock.DayNumber(zone) + ", 0)"
	}
	pairs, err := l.pairs.From()
	if err != nil {
		return err
	}
	exposures, err := l.log.rows.From()
	if err != nil {
		return err
	}
	when, exposed := "0", expr.And(l.ownRows(), log.Filter, "trim("+log.Variant+") <> ''")
	if clock := l.log.clock; clock != nil {
		when, exposed = clock.SQL, expr.And(clock.Within(l.track.Days, zone), exposed)
	}
	l.owners = fmt.Sprintf(`SELECT other, owner, owners, made FROM (
  SELECT pairs.other, firsts.id AS owner, pairs.made, count(*) OVER (PARTITION BY pairs.other) AS owners,
    row_number() OVER (PARTITION BY pairs.other ORDER BY firsts.exposed, %s) AS place
  FROM (SELECT %s AS own, %s AS other, min(%s) AS made FROM %s WHERE %s GROUP BY 1, 2) AS pairs
  JOIN (SELECT %s AS id, min(%s) AS exposed FROM %s WHERE %s GROUP BY 1) AS firsts ON %s
  WHERE pairs.other IS NOT NULL) AS candidates WHERE place = 1`,
		l.model.Engine.Dialect.Bytewise.Of("CAST(firsts.id AS VARCHAR)"), own.SQL, other.SQL, made, pairs, known, log.ID.SQL, when, exposures, exposed,
		engine.ID{SQL: "pairs.own", Integer: own.Integer}.Equals(engine.ID{SQL: "firsts.id", Integer: log.ID.Integer}))
	l.events.source.From += fmt.Sprintf("\nLEFT JOIN (%s) AS %s ON %s", l.owners, l.alias, l.otherInRows.Equals(engine.ID{SQL: l.alias + ".other", Integer: other.Integer}))
	return nil
}

// findSettled finds from when on the links as they are now give each day's results as they were then.
func (l *link) findSettled() error {
	if !l.pairs.Source().Time.IsSet() || l.events.clock == nil || !l.track.History {
		return nil
	}
	zone, clock := l.model.Project.Timezone, *l.events.clock
	query := fmt.Sprintf("SELECT max(%[1]s.made) FROM %[2]s WHERE %[3]s AND %[4]s < %[1]s.made", l.alias, l.events.source.From, clock.Within(l.track.Span(), zone), clock.DayNumber(zone))
	return l.model.Engine.Rows(l.ctx, query, func(row engine.Row) error {
		l.settled = calendar.Date(row.Int(0))
		return nil
	})
}

// noteLinks says how many subjects each source of links reaches, and how many it had to choose for.
func (a *analysis) noteLinks() error {
	noted := map[*configs.Source]bool{}
	for _, l := range a.links {
		if err := l.findSettled(); err != nil {
			return err
		}
		if noted[l.pairs.Source()] {
			continue
		}
		noted[l.pairs.Source()] = true
		err := a.model.Engine.Rows(a.ctx, "SELECT count(DISTINCT owner), count(CASE WHEN owners > 1 THEN 1 END) FROM ("+l.owners+") AS owners", func(row engine.Row) error {
			note := fmt.Sprintf("%s links %s to a %s; the others count as 0 in metrics that need one.", l.pairs.Source().Name, grid.Plural(row.Int(0), l.own.Subject), l.other.Subject)
			if shared := row.Int(1); shared > 0 {
				note += fmt.Sprintf(" Linked to several %ss, and counted for the first exposed: %s.", l.own.Subject, grid.Plural(shared, l.other.Subject))
			}
			a.notes = append(append(a.notes, note), l.pairs.Notes()...)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
