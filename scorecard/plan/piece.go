package plan

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/stats"
)

// piece is an experiment with some of another's columns and percentiles, or that one itself.
type piece struct {
	*Experiment
	whole *Experiment
	needs []need
	// These hold the places in the whole of the piece's first columns, and of its percentiles.
	columns, percentiles []int
}

// need is what must come from one statement: a pair of columns, or else a percentile.
type need struct {
	pair       stats.Pair
	percentile int // plus one
}

func experimentsOf(pieces []*piece) []*Experiment {
	experiments := make([]*Experiment, len(pieces))
	for i, x := range pieces {
		experiments[i] = x.Experiment
	}
	return experiments
}

func wholePiece(e *Experiment) *piece {
	x, paired := &piece{Experiment: e, whole: e}, map[int]bool{}
	for _, pair := range e.Shape.Pairs[len(e.Columns):] {
		x.needs, paired[pair[0]], paired[pair[1]] = append(x.needs, need{pair: pair}), true, true
	}
	for column := range e.Columns {
		if !paired[column] {
			x.needs = append(x.needs, need{pair: stats.Pair{column, column}})
		}
	}
	for i := range e.Percentiles {
		x.needs = append(x.needs, need{percentile: i + 1})
	}
	return x
}

func newPiece(whole *Experiment, needs []need) *piece {
	x := &piece{Experiment: new(*whole), whole: whole, needs: needs}
	x.Columns, x.Percentiles, x.Company = nil, nil, nil
	place := func(column int) int {
		if !slices.Contains(x.columns, column) {
			if slices.Contains(whole.Company, column) {
				x.Company = append(x.Company, len(x.columns))
			}
			x.columns, x.Columns = append(x.columns, column), append(x.Columns, whole.Columns[column])
		}
		return slices.Index(x.columns, column)
	}
	var pairs [][]int
	for _, n := range needs {
		if n.percentile > 0 {
			x.percentiles, x.Percentiles = append(x.percentiles, n.percentile-1), append(x.Percentiles, whole.Percentiles[n.percentile-1])
		} else {
			pairs = append(pairs, []int{place(n.pair[0]), place(n.pair[1])})
		}
	}
	x.Columns = append(x.Columns, whole.standIns()...)
	x.Shape = stats.NewShape(len(x.Columns), pairs...)
	return x
}

// standIns returns a few columns that do what all of an experiment's do to who counts: they wait for
// the same windows, and put the same subjects in the segments of a cut of events.
func (e *Experiment) standIns() []Column {
	kind := func(c Column) Column {
		if c.Balance.Reading == Average {
			c.Balance.Reading = Total
		}
		return Column{Name: "any_event", Feed: c.Feed, Op: Any, Window: c.Window, Balance: c.Balance}
	}
	cutsEvents := slices.ContainsFunc(e.Cuts, func(c Cut) bool { return c.Kind.CutsEvents() })
	var columns []Column
	for _, alike := range groupBy(e.Inputs(), kind) {
		standIn, conditions := kind(alike[0]), []string{"false"}
		for _, c := range e.Columns {
			if condition := "(" + expr.And("true", c.Condition()) + ")"; cutsEvents && kind(c) == standIn && !slices.Contains(conditions, condition) {
				conditions = append(conditions, condition)
			}
		}
		if standIn.Filter = "(" + strings.Join(conditions, " OR ") + ")"; len(conditions) > 1 || standIn.Window.Within > 0 {
			columns = append(columns, standIn)
		}
	}
	return columns
}

// assemble returns the experiments' results, or else those whose statements saw different rows.
func (p *Plan) assemble(pieces []*piece, readings map[*Experiment]*reading) (results []*Result, unsteady []*Experiment) {
	byWhole := map[*Experiment]*Result{}
	for _, together := range groupBy(pieces, func(x *piece) cohort { return x.cohort() }) {
		steady, rows := true, map[Feed]int64{}
		for _, x := range together {
			r := readings[x.Experiment]
			steady = steady && r.exposed == readings[together[0].Experiment].exposed
			for feed, count := range r.rows {
				earlier, seen := rows[feed]
				steady, rows[feed] = steady && (!seen || earlier == count), count
			}
		}
		for _, parts := range groupBy(together, func(x *piece) *Experiment { return x.whole }) {
			result, agree := join(parts, readings)
			byWhole[parts[0].whole], steady = result, steady && agree
		}
		for i := 0; !steady && i < len(together); i++ {
			unsteady = append(unsteady, together[i].whole)
		}
	}
	for _, e := range p.Experiments {
		results = append(results, byWhole[e])
	}
	return results, unsteady
}

// join puts the results of an experiment's pieces together. They agree if every cell has as many
// subjects in each, and a column that several have has the same means.
func join(pieces []*piece, readings map[*Experiment]*reading) (_ *Result, agree bool) {
	whole, first := pieces[0].whole, readings[pieces[0].Experiment].result
	if pieces[0].Experiment == whole {
		return first, true
	}
	result, empty := new(*first), whole.NewResult()
	result.Cells, result.Percentiles, result.Caps, result.Company, result.Joins = empty.Cells, empty.Percentiles, empty.Caps, empty.Company, empty.Joins
	pairAt, known := map[stats.Pair]int{}, map[int]bool{}
	for i, pair := range whole.Shape.Pairs {
		pairAt[pair], pairAt[stats.Pair{pair[1], pair[0]}] = i, i
	}
	agree = true
	for n, x := range pieces {
		own := readings[x.Experiment].result
		place := func(from, into Sample) {
			agree = agree && (n == 0 || len(from) == len(into))
			for stratum, arms := range from {
				for variant, m := range arms {
					all := &whole.ArmsIn(into, stratum)[variant]
					agree, all.N = agree && (n == 0 || all.N == m.N), m.N
					for i, column := range x.columns {
						agree = agree && (!known[column] || sameMean(m, i, all.Mean[column]))
						all.Mean[column] = m.Mean[i]
					}
					for i, pair := range m.Shape.Pairs {
						if max(pair[0], pair[1]) < len(x.columns) {
							all.Co[pairAt[stats.Pair{x.columns[pair[0]], x.columns[pair[1]]}]] = m.Co[i]
						}
					}
				}
			}
		}
		place(own.Overall, result.Overall)
		for day, sample := range own.History {
			place(sample, result.History[day])
		}
		for cut, segments := range own.Cuts {
			agree = agree && (n == 0 || len(segments) == len(result.Cuts[cut]))
			for label, sample := range segments {
				place(sample, result.Segment(cut, label))
			}
		}
		for i, column := range x.columns {
			if applied, ok := own.Caps[i]; ok {
				result.Caps[column] = applied
			}
			if total, ok := own.Company[i]; ok {
				result.Company[column] = total
			}
			known[column] = true
		}
		for i, percentile := range x.percentiles {
			result.Percentiles[percentile] = own.Percentiles[i]
		}
		maps.Copy(result.Joins, own.Joins)
	}
	return result, agree
}

// sameMean reports whether a column's mean differs from another by no more than the order of a sum can make it.
func sameMean(m stats.Moments, column int, other float64) bool {
	return !(math.Abs(m.Mean[column]-other) > 1e-9*(1+math.Abs(other)+math.Sqrt(m.Co[column]/m.N)))
}
