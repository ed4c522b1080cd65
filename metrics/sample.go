package metrics

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/stats"
)

// Share is the part of the subjects that a sample keeps, in hundredths of a percent. At 0 there is no sample.
type Share int

const everyone Share = 10_000

var sharePattern = regexp.MustCompile(`^(\d+(?:\.\d{0,2})?|\.\d{1,2})0*\s*%$`)

// ParseShare reads a percentage. The sign is needed, since 0.5 could mean a half or half a percent.
func ParseShare(text string) (Share, error) {
	if match := sharePattern.FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		if percent, _ := strconv.ParseFloat(match[1], 64); percent > 0 && percent <= 100 {
			return Share(math.Round(100 * percent)), nil
		}
	}
	return 0, fmt.Errorf("%q is not a share of the subjects; write a percentage with its sign, such as 10%%, from 0.01%% to 100%% and with at most two decimals", text)
}

func (s Share) fraction() float64 { return float64(s) / float64(everyone) }

func (s Share) String() string { return grid.Exact(float64(s)/100) + "%" }

// sample is which subjects a query keeps. Only queries have one: nothing else can give it to a batch.
type sample struct {
	share   Share
	sources []*configs.Source // all that the metrics read
	// keys lacks the sources that are read whole.
	keys map[*configs.Source]configs.Key
}

// sampleKeys returns what a source can be sampled by. A column that is no subject's stands for itself.
func (r *Rows) sampleKeys() ([]configs.Key, error) {
	source := r.root.source
	keys, named := slices.Concat(source.Subjects, source.Describes), source.SampleBy
	if !named.IsSet() {
		return keys, nil
	}
	if at := slices.IndexFunc(keys, func(k configs.Key) bool { return k.Subject == engine.FoldName(named.Value) }); at >= 0 {
		return keys[at : at+1], nil
	}
	if keys = slices.DeleteFunc(keys, func(k configs.Key) bool { return !sameName(k.Column, named) }); len(keys) > 0 {
		return keys, nil
	}
	if column, ok := r.root.table.Column(named.Value); ok {
		return []configs.Key{{Subject: engine.FoldName(column.Name), Column: named}}, nil
	}
	return nil, named.Problem(0, fmt.Sprintf("%q is neither a subject nor a column of the source", named.Value),
		configs.Suggest(named.Value, "subjects and columns", append(SubjectNames(source), r.root.table.ColumnNames()...)))
}

func sameName(a, b configs.Text) bool { return engine.FoldName(a.Value) == engine.FoldName(b.Value) }

func subjectsOf(keys []configs.Key) string {
	var names []string
	for _, key := range keys {
		names = append(names, key.Subject)
	}
	return strings.Join(names, " or ")
}

// estimableBy returns those of the keys with which a sample can estimate an aggregate, and fails if there are none.
func (r *Rows) estimableBy(keys []configs.Key, metric *Metric, a Aggregate) ([]configs.Key, error) {
	var why string
	fix := "leave it out, or do not sample"
	switch a.Agg {
	case configs.Min, configs.Max:
		why = fmt.Sprintf("is a %s, which most samples miss", a.Agg)
	case configs.Percentile:
		why = "is a percentile, whose error the sample's totals do not give"
		if !a.Estimate {
			fix += "; `estimate: true` makes a percentile quicker"
		}
	case configs.Distinct:
		counted := a.Of
		if a.Subject.IsSet() {
			counted = a.Subject
		}
		_, isColumn := r.root.table.Column(counted.Value)
		fitting := slices.DeleteFunc(slices.Clone(keys), func(k configs.Key) bool {
			return !sameName(k.Column, counted) && (isColumn || !strings.EqualFold(k.Subject, counted.Value))
		})
		if len(fitting) > 0 {
			return fitting, nil
		}
		why = fmt.Sprintf("counts distinct values of %s, but source %q is sampled by %s, and only a count of that key scales up", counted.Value, a.Source.Name, subjectsOf(keys))
		fix = "ask for it by itself, with the source's `sample_by` set to what it counts, or do not sample"
	default:
		return keys, nil
	}
	if a.Name == metric.Name {
		a.Name = "it"
	}
	return keys, badQuery("%s cannot be estimated from a sample: %s %s; %s", metric.Name, a.Name, why, fix)
}

func (p *queryPlan) planSample(ctx context.Context) (err error) {
	if p.Sample == 0 {
		return nil
	}
	if p.batch.sample, err = p.model.newSample(ctx, p.Sample, p.metrics); err == nil {
		p.result.Sample, p.result.Notes = p.batch.sample.describe()
	}
	return err
}

// newSample chooses each source's key: one that its aggregates allow and, if there is one, that all the sources have.
func (m *Model) newSample(ctx context.Context, share Share, metrics []*Metric) (*sample, error) {
	s := &sample{share: share, keys: map[*configs.Source]configs.Key{}}
	choices := map[*configs.Source][]configs.Key{}
	var failed error
	for _, metric := range metrics {
		for _, a := range metric.Aggregates {
			rows, err := m.Rows(ctx, a.Source)
			if m.Spared(err) != nil { // its metrics will be missing
				failed = err
				continue
			}
			if err == nil && (!m.isPlan(metric, a) || a.Source.SampleBy.IsSet()) {
				choices[a.Source], err = rows.sampleKeys()
			}
			if err != nil {
				return nil, err
			}
			if !slices.Contains(s.sources, a.Source) {
				s.sources = append(s.sources, a.Source)
			}
		}
	}
	sampled := slices.DeleteFunc(slices.Clone(s.sources), func(source *configs.Source) bool { return len(choices[source]) == 0 })
	if len(sampled) == 0 && failed != nil {
		return nil, failed
	}
	if len(sampled) == 0 {
		return nil, badQuery("source %q has no key to sample by; name the column whose rows belong together with its `sample_by`, or do not sample", s.sources[0].Name)
	}
	var faults []error
	for _, metric := range metrics {
		for _, a := range metric.Aggregates {
			if !slices.Contains(sampled, a.Source) {
				continue
			}
			rows, err := m.Rows(ctx, a.Source)
			if err == nil {
				choices[a.Source], err = rows.estimableBy(choices[a.Source], metric, a)
			}
			if faults = append(faults, err); err != nil {
				break
			}
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return s, s.chooseKeys(sampled, choices)
}

// chooseKeys gives each source the subject that the most sources can be sampled by.
func (s *sample) chooseKeys(sources []*configs.Source, choices map[*configs.Source][]configs.Key) error {
	having := map[string]int{}
	for _, source := range sources {
		for _, key := range choices[source] {
			having[key.Subject]++
		}
	}
	for _, source := range sources {
		best := slices.MaxFunc(choices[source], func(a, b configs.Key) int { return having[a.Subject] - having[b.Subject] })
		tied := slices.DeleteFunc(slices.Clone(choices[source]), func(k configs.Key) bool { return having[k.Subject] < having[best.Subject] })
		if slices.ContainsFunc(tied, func(k configs.Key) bool { return !sameName(k.Column, best.Column) }) {
			return badQuery("source %q could be sampled by %s; say which in its definition, such as `sample_by: %s`", source.Name, subjectsOf(tied), best.Subject)
		}
		s.keys[source] = best
	}
	return nil
}

// sampleSeed is fixed, so that a query gives the same sample each time, and a larger sample holds a smaller.
const sampleSeed = 0x73616d706c65

// sampledRows is a sample as one source's rows take it.
type sampledRows struct {
	share  Share
	engine *engine.Engine
	key    engine.ID
}

// lot returns a subject's number in the draw. The lowest are kept, and the remainder is the subject's group.
func (s *sampledRows) lot(id engine.ID) string {
	return s.engine.GroupAlike(id, int(everyone)*stats.SampleGroups, sampleSeed)
}

// keeps returns SQL for whether a row is read. One with no key always is, and counts only for itself.
func (s *sampledRows) keeps(id engine.ID) string {
	return fmt.Sprintf("coalesce(%s, 0) < %d", s.lot(id), int(s.share)*stats.SampleGroups)
}

// groupSQL returns a row's group as a label, which is blank for a row with no key.
func (s *sampledRows) groupSQL() string {
	return fmt.Sprintf("CAST(%s %% %d AS VARCHAR)", s.lot(s.key), stats.SampleGroups)
}

// apply narrows a query to the sample, if its source is sampled.
func (s *sample) apply(q *sourceQuery) (err error) {
	if s == nil || !s.keys[q.source].Column.IsSet() {
		return nil
	}
	r, column := q.rows, s.keys[q.source].Column
	r.sample = &sampledRows{share: s.share, engine: r.model.Engine}
	if r.sample.key, err = r.id(r.root, column); err != nil {
		return err
	}
	q.where = expr.And(q.where, r.sample.keeps(r.sample.key))
	r.narrowed, err = r.narrow(r.root.table, column)
	return err
}

// narrow takes the sample beneath a `sql:` source, where its key is one of its columns.
func (r *Rows) narrow(table *engine.Table, key configs.Text) (*engine.Table, error) {
	if column, ok := table.Column(key.Value); ok {
		return table.Narrowed(r.ctx, column, r.sample.keeps)
	}
	return table, nil
}

// joinedRows returns a FROM item for a joined source. Joined by the sample's key, it needs only the kept subjects.
func (r *Rows) joinedRows(join *relation) (string, error) {
	alias := join.innerAlias()
	if r.sample == nil || join.foreignKey != r.sample.key {
		return join.table.From(alias), nil
	}
	describes := join.source.Describes
	key := describes[slices.IndexFunc(describes, func(k configs.Key) bool { return k.Subject == join.path[len(join.path)-1].Subject })]
	table, err := r.narrow(join.table, key.Column)
	if err != nil {
		return "", err
	}
	return table.From(alias) + " WHERE " + r.sample.keeps(join.key), nil
}

// sampleEnd keeps the same subjects at a conversion's far end as at its start.
func (r *Rows) sampleEnd(c *conversionJoin) (err error) {
	if r.sample == nil {
		return nil
	}
	c.to.sample = &sampledRows{r.sample.share, r.sample.engine, c.toID}
	c.toFilter = expr.And(c.toFilter, r.sample.keeps(c.toID))
	c.to.narrowed, err = c.to.narrow(c.to.root.table, c.To.Subject)
	return err
}
