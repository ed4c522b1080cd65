package kernel

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/noctua-metrics/noctua/internal/packed"
	"github.com/noctua-metrics/noctua/scorecard/plan"
	"github.com/noctua-metrics/noctua/stats"
)

// history holds how each day changed the arms' raw sums Σy and Σy·y′. Following the changes costs a
// few operations an event, where folding every subject anew each day would cost days × subjects.
// Raw sums can lose their digits; when they do, the history is folded anew after all.
type history struct {
	x      *experiment
	counts []float64 // by day, then group
	sums   []rawSums // by day, then pair of the shape, then group

	daySize int
	cells   []int // each member's place in the sums of the first pair
}

// rawSums is Σy·y′ of a pair and, where the pair is a column with itself, Σy.
type rawSums struct{ sum, products float64 }

// dailySums is a history from some day on.
type dailySums []rawSums

func newHistory(x *experiment) *history {
	days, daySize := x.endDay-x.firstDay, (len(x.Shape.Pairs)+1)*x.groups()
	return &history{x: x, counts: make([]float64, days*x.groups()), sums: make([]rawSums, days*daySize), daySize: daySize}
}

func (h *history) day(day int) dailySums {
	if h == nil {
		return nil
	}
	return h.sums[(day-h.x.firstDay)*h.daySize:][:h.daySize]
}

// addUp adds a column's hits to its totals while its partners stand still, and takes in the changes.
func (d dailySums) addUp(x *experiment, column int, hits []hit, steps steps, totals []total) {
	groups, partners, values := x.groups(), x.columns[column].partners, totals[column].values
	shared, other := x.scrap(d), values
	if len(partners) > 0 {
		shared, other, partners = d[partners[0].pair*groups:], totals[partners[0].column].values, partners[1:]
	}
	follow(values, other, hits, steps, d[column*groups:], shared)
	for _, p := range partners {
		shared, other := d[p.pair*groups:], totals[p.column].values
		for i := range hits {
			h := &hits[i]
			shared[h.group].products += steps.of(h) * other[h.row]
		}
	}
}

// follow serves one partner too, which costs next to nothing while the column's own sums wait on each other in memory.
//
//go:noinline
func follow(values, other []float64, hits []hit, steps steps, own, shared []rawSums) {
	other, own = other[:len(values)], own[:len(shared)]
	for i := range hits {
		h := &hits[i]
		row, group, step := h.row, h.group, steps.of(h)
		before := values[row]
		after := before + step
		values[row] = after
		s := &own[group]
		s.sum += step
		s.products += step * (after + before)
		shared[group].products += step * other[row]
	}
}

// scrap returns the place in a day for sums that nobody reads.
func (x *experiment) scrap(d dailySums) []rawSums { return d[len(x.Shape.Pairs)*x.groups():] }

// enter adds the members on their first days, when only their settled columns are not 0.
func (h *history) enter(members []member, totals []total) {
	if h != nil {
		h.move(members, 0, +1, totals)
	}
}

// leave takes the members that do not stay out again, on the days of their conflicts.
func (h *history) leave(members []member, staying int, totals []total) {
	if h != nil && staying < len(members) {
		h.move(members[staying:], staying, -1, totals)
	}
}

func (h *history) move(members []member, firstRow int, sign float64, totals []total) {
	x, groups := h.x, h.x.groups()
	h.cells = packed.Resized(h.cells, len(members))
	for i := range members {
		m := &members[i]
		day := int(m.firstDay) - x.firstDay
		if sign < 0 {
			day = int(m.endDay) - x.firstDay
		}
		h.counts[day*groups+int(m.group)] += sign
		h.cells[i] = day*h.daySize + int(m.group)
	}
	if !x.HasDailyTotals() {
		return
	}
	for p, pair := range x.Shape.Pairs {
		if settled := x.columns[pair[0]].window.settled && x.columns[pair[1]].window.settled; sign > 0 && !settled {
			continue
		}
		sums, a, b := h.sums[p*groups:], totals[pair[0]].values[firstRow:][:len(members)], totals[pair[1]].values[firstRow:][:len(members)]
		addProducts(sums, h.cells, a, b, sign)
	}
}

//go:noinline
func addProducts(sums []rawSums, cells []int, a, b []float64, sign float64) {
	a, b = a[:len(cells)], b[:len(cells)]
	for i, cell := range cells {
		s, signed := &sums[cell], sign*a[i]
		s.sum += signed
		s.products += signed * b[i]
	}
}

func (h *history) merge(other *history) {
	floats.Add(h.counts, other.counts)
	for i, s := range other.sums {
		h.sums[i].sum += s.sum
		h.sums[i].products += s.products
	}
}

// leastSpread is the smallest share of its raw sum that a centred sum of squares can be and keep
// about nine digits.
const leastSpread = 1e-6

// accumulate turns the changes into each day's moments, and reports whether they kept their digits.
func (h *history) accumulate(result *plan.Result) (steady bool) {
	x := h.x
	steady = true
	for group := range x.groups() {
		running, peaks := make([]rawSums, len(x.Shape.Pairs)), make([]float64, len(x.columns))
		n := 0.0
		for day, sample := range result.History {
			n += h.counts[day*x.groups()+group]
			for p := range running {
				change := h.day(x.firstDay + day)[p*x.groups()+group]
				running[p] = rawSums{running[p].sum + change.sum, running[p].products + change.products}
			}
			if n == 0 {
				continue
			}
			m := x.moments(sample, group)
			centre(m, n, running)
			for c, column := range x.columns {
				peaks[c] = max(peaks[c], running[c].products)
				spread := m.Co[c]
				if n == 1 {
					spread = running[c].products
				}
				// Sums of whole numbers are exact.
				isWhole := column.op == plan.Count || column.op == plan.Any || column.op == plan.Distinct
				steady = steady && (isWhole || spread >= leastSpread*peaks[c])
			}
			if day == len(result.History)-1 {
				// Digits lost within a day, to a huge value and its reversal, stay lost to the end.
				exact := x.moments(result.Overall, group)
				for c := range x.columns {
					steady = steady && math.Abs(m.Co[c]-exact.Co[c]) <= 1e-9*exact.Co[c]
				}
				*m = *exact
			}
		}
	}
	return steady
}

func centre(m *stats.Moments, n float64, sums []rawSums) {
	m.N = n
	for p, pair := range m.Shape.Pairs {
		if p < m.Shape.Columns {
			m.Mean[p] = sums[p].sum / n
		}
		if n >= 2 {
			m.Co[p] = sums[p].products - sums[pair[0]].sum*(sums[pair[1]].sum/n)
		}
	}
}
