package kernel

import "github.com/noctua-metrics/noctua/stats"

// cube gathers moments in cells. Each cell's sums are of differences from its first row, which keeps
// their digits as centring would, without a division for every row.
type cube struct {
	shape   *stats.Shape
	counts  []int64
	columns [][]shiftedSums // by column, then cell
	crosses [][]float64     // by pair of different columns, then cell
	// A pair adds up its two columns in the same loop, if no earlier pair has either.
	addsColumns, isPaired []bool
}

type shiftedSums struct{ shift, sum, squares float64 }

func newCube(shape *stats.Shape, cells int) *cube {
	c := &cube{shape: shape, counts: make([]int64, cells), isPaired: make([]bool, shape.Columns)}
	for range shape.Columns {
		c.columns = append(c.columns, make([]shiftedSums, cells))
	}
	for _, pair := range shape.Pairs[shape.Columns:] {
		adds := pair[0] != pair[1] && !c.isPaired[pair[0]] && !c.isPaired[pair[1]]
		if c.crosses, c.addsColumns = append(c.crosses, make([]float64, cells)), append(c.addsColumns, adds); adds {
			c.isPaired[pair[0]], c.isPaired[pair[1]] = true, true
		}
	}
	return c
}

// add folds the first rows of the totals into the given cells.
func (c *cube) add(cells []int32, totals []total) {
	for row, cell := range cells {
		if c.counts[cell]++; c.counts[cell] == 1 {
			for i, sums := range c.columns {
				sums[cell].shift = totals[i].values[row]
			}
		}
	}
	for i, sums := range c.columns {
		if c.isPaired[i] {
			continue
		}
		values := totals[i].values[:len(cells)]
		for row, cell := range cells {
			sums[cell].add(values[row])
		}
	}
	for i, products := range c.crosses {
		pair := c.shape.Pairs[c.shape.Columns+i]
		a, b := totals[pair[0]].values[:len(cells)], totals[pair[1]].values[:len(cells)]
		aSums, bSums := c.columns[pair[0]][:len(products)], c.columns[pair[1]][:len(products)]
		if c.addsColumns[i] {
			for row, cell := range cells {
				products[cell] += aSums[cell].add(a[row]) * bSums[cell].add(b[row])
			}
			continue
		}
		for row, cell := range cells {
			products[cell] += (a[row] - aSums[cell].shift) * (b[row] - bSums[cell].shift)
		}
	}
}

// add takes in a value, and returns it shifted.
func (s *shiftedSums) add(value float64) float64 {
	d := value - s.shift
	s.sum += d
	s.squares += d * d
	return d
}

// each calls visit with the moments of every cell that has rows. They are valid until it returns.
func (c *cube) each(visit func(cell int, moments stats.Moments)) {
	m := c.shape.Zeros(0)
	for cell, n := range c.counts {
		if n == 0 {
			continue
		}
		m.N = float64(n)
		for i, sums := range c.columns {
			s := sums[cell]
			m.Mean[i], m.Co[i] = (s.shift*m.N+s.sum)/m.N, max(s.squares-s.sum*(s.sum/m.N), 0)
			if s.sum == 0 {
				m.Mean[i] = s.shift
			}
		}
		for i, products := range c.crosses {
			pair := c.shape.Pairs[c.shape.Columns+i]
			m.Co[c.shape.Columns+i] = products[cell] - c.columns[pair[0]][cell].sum*(c.columns[pair[1]][cell].sum/m.N)
		}
		visit(cell, m)
	}
}
