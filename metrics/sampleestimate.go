package metrics

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/internal/grid"
	"github.com/noctua-metrics/noctua/stats"
)

// Sample says how a result was estimated.
type Sample struct {
	Share float64 `json:"share"`
	// Keys has what each source was sampled by. Any other source was read whole.
	Keys       map[string]string `json:"keys"`
	Confidence float64           `json:"confidence"`

	phrase string
}

// String says in a few words what the figures come from.
func (s *Sample) String() string { return s.phrase }

// describe returns the sample as a result shows it, and the notes on it.
func (s *sample) describe() (*Sample, []string) {
	described := &Sample{Share: s.share.fraction(), Keys: map[string]string{}, Confidence: 0.95}
	var subjects, keyed, notes []string
	for _, source := range s.sources {
		if key, ok := s.keys[source]; ok {
			described.Keys[source.Name] = key.Subject
			subjects, keyed = grid.AppendNew(subjects, key.Subject), append(keyed, source.Name+" by "+key.Subject)
		} else {
			notes = append(notes, source.Name+" holds targets or has no key to sample by, so it is read whole.")
		}
	}
	described.phrase = fmt.Sprintf("a %s sample by %s", s.share, strings.Join(subjects, " and "))
	return described, slices.Insert(notes, 0, fmt.Sprintf("These are estimates from a %s sample (%s), scaled up, with 95%% intervals. "+
		"A rare segment may be missing, and no interval allows for a huge subject that the sample missed.", s.share, strings.Join(keyed, ", ")))
}

// scaleUp takes the sample's group, which is each cut's last dimension, out of the segments, and makes
// their totals estimates of the whole.
func (b *Batch) scaleUp() {
	for _, q := range b.needed() {
		if q.rows.sample == nil {
			continue
		}
		for _, c := range q.cuts {
			found := c.segments
			c.segments, c.sampled = map[string]*groups{}, map[string]*[stats.SampleGroups]*groups{}
			for _, full := range slices.Sorted(maps.Keys(found)) {
				at := strings.LastIndex(full, labelSeparator)
				key, part := full[:max(at, 0)], found[full]
				if c.segments[key] == nil {
					c.segments[key], c.sampled[key] = &groups{}, new([stats.SampleGroups]*groups)
				}
				if group, err := strconv.Atoi(full[at+1:]); err != nil {
					q.rows.note(fmt.Sprintf("Rows of %s with no %s are all read, and are not scaled.", q.source.Name, b.sample.keys[q.source].Subject))
				} else {
					c.sampled[key][group], part = part, &groups{part.buckets, slices.Clone(part.values)}
					for i := range part.values {
						part.values[i] *= float64(everyone) / float64(b.sample.share)
					}
				}
				c.segments[key].merge(q.totals, part)
			}
		}
	}
}

// sampledInputs is Inputs with what the sample says of each one's error. An aggregate's reading of a period
// is a weighted sum, so a window or a balance is read from each group as it is from the whole.
func (s *Series) sampledInputs(segment Segment, period int) []stats.SampledTotal {
	totals := make([]stats.SampledTotal, len(s.inputs))
	for i, estimate := range s.Inputs(segment, period) {
		in, total := &s.inputs[i], &totals[i]
		if total.Estimate = estimate; in.query.rows.sample == nil || math.IsNaN(estimate) {
			continue
		}
		total.Groups = make([]float64, stats.SampleGroups)
		if parts := in.cut.sampled[segment.key()]; parts != nil {
			for k, part := range parts {
				if in.hasRows(part, period) {
					total.Groups[k] = in.value(part, period)
					total.Filled++
				}
			}
		}
	}
	return totals
}

// compared returns a function of a formula's inputs for a period and then for its base: the change, or the growth.
func compared(formula stats.Function, asGrowth bool) stats.Function {
	return func(inputs []float64) (float64, []float64) {
		value, own := formula(inputs[:len(inputs)/2])
		base, before := formula(inputs[len(inputs)/2:])
		result, byValue, byBase := value-base, 1.0, -1.0
		if asGrowth {
			result, byValue, byBase = Growth(value, base), 1/math.Abs(base), -value/base/math.Abs(base)
		}
		for i := range own {
			own[i], before[i] = own[i]*byValue, before[i]*byBase
		}
		return result, append(own, before...)
	}
}

const noInterval = "A figure with no interval may be far off: it rests on fewer than about 30 sampled subjects, " +
	"they do not vary, or it divides by something too unsure. Take a larger sample, or none."

// limits returns the low and the high limit of each of a row's numbers in turn, and nothing without a sample.
func (p *queryPlan) limits(segment Segment, period int) (limits []float64) {
	if p.Sample == 0 {
		return nil
	}
	add := func(f stats.Function, totals []stats.SampledTotal) stats.Interval {
		i := stats.SampledInterval(f, totals, p.Sample.fraction())
		if limits = append(limits, i.Low, i.High); math.IsNaN(i.Low) && !math.IsNaN(i.Value) {
			p.result.Notes = grid.AppendNew(p.result.Notes, noInterval)
		}
		return i
	}
	for _, s := range p.series {
		if s.Faults != nil {
			limits = append(limits, slices.Repeat([]float64{math.NaN()}, 2*(1+3*len(p.Compare)))...)
			continue
		}
		formula, own := s.Metric.Formula.Gradient, s.sampledInputs(segment, period)
		add(formula, own)
		for i := range p.Compare {
			base := s.sampledInputs(segment, period+(i+1)*len(p.periods))
			before, both := add(formula, base), slices.Concat(own, base)
			add(compared(formula, false), both)
			if before.Low*before.High <= 0 && before.Low != before.High { // growth from what may be 0 has no bounds
				limits, p.result.Notes = append(limits, math.NaN(), math.NaN()), grid.AppendNew(p.result.Notes, noInterval)
			} else {
				add(compared(formula, true), both)
			}
		}
	}
	return limits
}

// withLimits puts two columns after each number's. In a row, their values follow all the numbers.
func withLimits(columns []Column, numbers int) (all []Column) {
	for _, column := range columns {
		if all = append(all, column); column.Type != NumberColumn {
			continue
		}
		for side, name := range []string{"low", "high"} {
			limit := column
			limit.Name, limit.index, limit.isLimit = column.Name+"_"+name, numbers+2*column.index+side, true
			all = append(all, limit)
		}
	}
	return all
}

// interval returns the limits of one of a sampled row's numbers, as text.
func (r Row) interval(c Column, format grid.Format) grid.Cell {
	at := len(r.Numbers)/3 + 2*c.index
	switch low, high := r.Numbers[at], r.Numbers[at+1]; {
	case math.IsNaN(r.Numbers[c.index]):
		return grid.Text(grid.Undefined)
	case math.IsNaN(low):
		return grid.Text("unsure").Toned(grid.Caution)
	default:
		return grid.Text(c.cell(low, format).String() + " to " + c.cell(high, format).String()).Toned(grid.Muted)
	}
}

// estimate returns the cell of one of a row's numbers. A sampled change is good or bad only where its sign is clear.
func (r Row) estimate(c Column, format grid.Format, sampled bool) grid.Cell {
	cell := c.cell(r.Numbers[c.index], format)
	if at := len(r.Numbers)/3 + 2*c.index; sampled && !(r.Numbers[at]*r.Numbers[at+1] > 0) {
		cell.Tone = grid.Neutral
	}
	return cell
}

const intervalHeader = "95% interval"

// IsInterval reports whether a table's column holds the interval of the one before.
func (c Column) IsInterval() bool { return c.isLimit }

// shownColumns returns the columns of the table for people, in which one stands for both limits, and a base has none.
func (r *Result) shownColumns() (shown []Column) {
	for i, column := range r.Columns {
		switch {
		case !column.isLimit:
			shown = append(shown, column)
		case !r.Columns[i-1].isLimit && column.part != "base":
			column = r.Columns[i-1]
			column.isLimit = true
			shown = append(shown, column)
		}
	}
	return shown
}
