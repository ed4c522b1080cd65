package plan

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/calendar"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/stats"
)

// reading is an experiment's result, as it is put together from a statement's rows.
type reading struct {
	*Experiment
	result   *Result
	variants map[string]int // by folded name
	// sums says where a row has the moments of the columns.
	sums      sumOutputs
	timelines map[group]*timeline
	strata    map[string]bool

	// exposed counts the subjects, whether or not they are in the result, and rows counts theirs in each feed.
	exposed int64
	rows    map[Feed]int64
}

type group struct {
	Stratum
	variant int
}

// run runs the statement, and returns a reading for each of its experiments.
func (s *statement) run(ctx context.Context, e *engine.Engine) (map[*Experiment]*reading, error) {
	readings := map[*Experiment]*reading{}
	for _, x := range s.experiments {
		r := &reading{Experiment: x, result: x.NewResult(), variants: map[string]int{}, timelines: map[group]*timeline{}, strata: map[string]bool{}, rows: map[Feed]int64{}}
		for i, name := range x.Variants {
			r.variants[FoldName(name)] = i
		}
		var columns []string
		for _, in := range s.moments[x].inputsOf[x] {
			columns = append(columns, in.name)
		}
		r.sums, readings[x] = s.sumOutputs(x.Shape, columns, s.shifted), r
	}
	err := e.Rows(ctx, s.String(), func(values engine.Row) error {
		r := row{Row: values, statement: s}
		r.reading = readings[s.experimentLabels.things[r.text("experiment")]]
		return r.read()
	})
	for _, r := range readings {
		for g, t := range r.timelines {
			for day, m := range t.days() {
				r.ArmsIn(r.result.History[day], g.Stratum)[g.variant] = m
			}
		}
	}
	return readings, err
}

// sumOutputs holds the places of a shape's sums in a row.
type sumOutputs struct {
	shape                  *stats.Shape
	sums, products, shifts []int
}

func (s *statement) sumOutputs(shape *stats.Shape, columns []string, shifted bool) sumOutputs {
	o := sumOutputs{shape: shape}
	for _, column := range columns {
		if o.sums = append(o.sums, s.outputAt[sumOf(column)]); shifted {
			o.shifts = append(o.shifts, s.outputAt[shiftOf(column)])
		}
	}
	for _, pair := range shape.Pairs {
		o.products = append(o.products, s.outputAt[productOf(columns[pair[0]], columns[pair[1]])])
	}
	return o
}

// centred turns a row's sums into moments.
func (o sumOutputs) centred(row engine.Row, subjects int64) stats.Moments {
	m := o.shape.Zeros(float64(subjects))
	for c, at := range o.sums {
		m.Mean[c] = row.Float(at) / m.N
	}
	for p, pair := range o.shape.Pairs {
		switch a, b := pair[0], pair[1]; {
		case m.N == 1:
		case a == b:
			m.Co[p] = max(row.Float(o.products[p])-row.Float(o.sums[a])*m.Mean[a], 0)
		case m.Co[a] != 0 && m.Co[b] != 0:
			m.Co[p] = row.Float(o.products[p]) - row.Float(o.sums[a])*m.Mean[b]
		}
	}
	for c, at := range o.shifts {
		m.Mean[c] += row.Float(at)
	}
	return m
}

// lostDigits reports whether some column varies so little about its mean that sums which were not
// shifted keep fewer than about ten digits of its spread. Sums of whole numbers are exact.
func (r *reading) lostDigits() bool {
	for _, sample := range r.result.all() {
		for _, arms := range sample {
			for _, m := range arms {
				least := min(1e-6*math.Sqrt(m.N), 1e-2) * m.N
				for c, column := range r.Columns {
					if m.N > 1 && !column.isWhole() && m.Co[c] < least*m.Mean[c]*m.Mean[c] {
						return true
					}
				}
			}
		}
	}
	return false
}

func (c Column) isWhole() bool {
	return (c.Op == Count || c.Op == Any || c.Op == Distinct) && c.Cap == Cap{} && c.Balance.Reading != Average
}

// row is one of a statement's.
type row struct {
	engine.Row
	*reading
	statement *statement
}

func (r row) text(name string) string    { return r.Text(r.statement.outputAt[name]) }
func (r row) number(name string) float64 { return r.Float(r.statement.outputAt[name]) }
func (r row) count(name string) int64    { return r.Int(r.statement.outputAt[name]) }
func (r row) has(name string) bool {
	at, ok := r.statement.outputAt[name]
	return ok && !r.IsNull(at)
}

// day counts from the experiment's first.
func (r row) day(name string) int { return int(calendar.Date(r.count(name)) - r.Days.From) }

func (r row) feed() Feed { return r.statement.feedLabels.things[r.text("dimension")] }

func (r row) group() group {
	return group{Stratum{Period: int(r.count("period")), Label: r.text("stratum")}, r.variants[r.text("variant")]}
}

func (r row) moments() stats.Moments { return r.sums.centred(r.Row, r.count("subjects")) }

// columns returns which of the experiment's inputs in a pipeline the row is of.
func (r row) columns(p *pipeline) (columns []int) {
	for i, in := range p.inputsOf[r.Experiment] {
		if in.name == r.text("column") {
			columns = append(columns, i)
		}
	}
	return columns
}

// cellsOf returns the cells that the row belongs in. A cut that an experiment lists twice has two.
func cellsOf[T ~map[Stratum]V, V any](r row, p *pipeline, cells Cells[T, V]) (found []T) {
	switch r.text("part") {
	case partHistory:
		return []T{cells.History[r.day("day")]}
	case partOverall:
		return []T{cells.Overall}
	}
	for i, cut := range r.Cuts {
		if p.cutNumber(cut) == p.cutLabels.things[r.text("dimension")] {
			found = append(found, cells.Segment(i, r.text("segment")))
		}
	}
	return found
}

func (r row) read() error {
	p := r.statement.moments[r.Experiment]
	switch part := r.text("part"); {
	case part == partRepeated:
		return &RepeatedKeyError{Feed: r.feed(), Subject: r.Subject}
	case part == partLatest:
		join := r.result.Joins[r.feed()]
		if join.HasRows = r.has("value"); join.HasRows {
			join.Latest = int64(r.number("value"))
		}
		r.result.Joins[r.feed()] = join
		return nil
	case part == partCompany:
		for _, column := range r.columns(p) {
			if slices.Contains(r.Company, column) {
				r.result.Company[column] = r.number("value")
			}
		}
		return nil
	case r.has("pool"):
		r.readRanking()
	case part == partHistory:
		r.timeline().add(r.day("day"), r.day("until"), r.moments())
	case part == partSegment:
		for _, sample := range cellsOf(r, p, r.result.Cells) {
			g := r.group()
			r.ArmsIn(sample, g.Stratum)[g.variant] = r.moments()
		}
	default:
		r.readSubjects(part)
	}
	r.strata[r.text("stratum")] = true
	return r.CheckCells(len(r.strata), func(cut int) int { return len(r.result.Cuts[cut]) })
}

func (r row) timeline() *timeline {
	g := r.group()
	if r.timelines[g] == nil {
		r.timelines[g] = newTimeline(r.Shape, r.Span().Days())
	}
	return r.timelines[g]
}

// readSubjects takes in a row of the overall view, which has every exposed subject.
func (r row) readSubjects(part string) {
	result, subjects := r.result, r.count("subjects")
	r.exposed += subjects
	for _, feed := range r.EventFeeds() {
		r.rows[feed] += r.count("rows_" + r.statement.feedLabel(feed))
	}
	switch part {
	case partBlank:
		result.Blank += subjects
	case partUnknown:
		result.Unknown[r.text("variant")] += subjects
	case partInactive:
		result.Inactive += subjects
	case partConflict:
		if result.Conflicts[r.day("until")] += subjects; r.History && r.has("day") {
			r.timeline().count(r.day("day"), r.day("until"), subjects)
		}
	case partOverall:
		r.readOverall(subjects)
	}
}

func (r row) readOverall(subjects int64) {
	result, g := r.result, r.group()
	r.ArmsIn(result.Overall, g.Stratum)[g.variant].Merge(r.moments())
	r.Enter(result, g.Stratum, r.day("entered"), g.variant, float64(subjects))
	if result.Early += r.count("early"); r.History {
		r.timeline().count(r.day("day"), r.Span().Days(), subjects)
	}
	for i, in := range r.statement.moments[r.Experiment].inputsOf[r.Experiment] {
		if in.Cap != (Cap{}) && r.has("cap_"+in.name) {
			result.Caps[i] = AppliedCap{Value: r.number("cap_" + in.name), Touched: result.Caps[i].Touched + r.count("above_"+in.name)}
		}
	}
	for _, feed := range r.EventFeeds() {
		join, label := result.Joins[feed], r.statement.feedLabel(feed)
		if join.Matched += r.count("matched_" + label); r.has("alike_" + label) {
			join.Alike += r.count("alike_" + label)
		}
		result.Joins[feed] = join
	}
}

func (r row) readRanking() {
	p, g := r.statement.percentiles[r.Experiment], r.group()
	shares := r.statement.sumOutputs(stats.ShareShape, shareColumns, false).centred(r.Row, r.count("subjects"))
	treatment, pooled := strings.CutPrefix(r.text("pool"), poolWith)
	for _, percentile := range r.columns(p) {
		for _, rankings := range cellsOf(r, p, r.result.Percentiles[percentile]) {
			switch ranking := r.RankingIn(rankings, g.Stratum); {
			case !pooled:
				ranking.Own[g.variant] = stats.Percentile{Value: r.number("value"), Low: r.number("low"), High: r.number("high"), Own: shares}
			case g.variant == r.Control:
				ranking.Pooled[r.variants[treatment]].Control = shares
			default:
				ranking.Pooled[g.variant].Treatment = shares
			}
		}
	}
}
