package metrics

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// A distinct count over many ranges and segments takes one grouping by the value. Each value gets a mark, which
// is a bit of an integer, for every total, segment and range that it is seen in. Then the marks are counted.
const (
	wordBits = 60
	// pieceBits is how many marks are counted together: values with the same few become one row first.
	pieceBits    = 10
	maxMarkWords = 16
	// A cut with more segments than this, or longer labels, is grouped by instead of being given marks.
	maxMarkedSegments, maxMarkedLabel = 64, 256
)

// errNewSegment says that the table gained a segment after its segments were listed.
var errNewSegment = errors.New("a segment has no marks")

// rangeBlocks returns how many words the ranges of one segment take.
func (q *sourceQuery) rangeBlocks() int { return (len(q.ranges) + wordBits - 1) / wordBits }

// suitsMarks reports whether a row has no more words than it would otherwise have copies, one for each of its ranges.
func (q *sourceQuery) suitsMarks() bool {
	if q.rangeBlocks() == 1 {
		return true
	}
	inRanges, days := 0, 0
	for _, r := range q.ranges {
		inRanges += r.Days()
	}
	for _, run := range q.timeline.runs {
		days += run.Days()
	}
	return q.rangeBlocks() <= min(inRanges/days, maxMarkWords)
}

// marking is one statement's marks. A word has the ranges of a few fields, or one block of those of one field.
type marking struct {
	*sourceQuery
	fields []field
	// grouped lists the dimensions of the one field's cut, where its segments have no fields of their own.
	grouped []int
}

// field is a segment of a cut.
type field struct {
	cut int
	key string
}

func (m marking) width() int   { return (len(m.ranges) + m.rangeBlocks() - 1) / m.rangeBlocks() }
func (m marking) perWord() int { return wordBits / m.width() }

func (m marking) wordsPerTotal() int {
	return (len(m.fields) + m.perWord() - 1) / m.perWord() * m.rangeBlocks()
}

// markings returns one statement for all the cuts whose segments are known and few, and one for each other.
func (q *sourceQuery) markings(known []map[string]*groups) (markings []marking) {
	small := marking{sourceQuery: q}
	for at, c := range q.cuts {
		keys := []string{""}
		if len(c.dimensions) > 0 {
			if keys = nil; known != nil && len(known[at]) <= maxMarkedSegments {
				keys = slices.Sorted(maps.Keys(known[at]))
			}
		}
		with := small
		for _, key := range keys {
			with.fields = append(with.fields, field{at, key})
		}
		isLong := slices.ContainsFunc(keys, func(key string) bool { return len(key) > maxMarkedLabel })
		if len(keys) > 0 && !isLong && with.wordsPerTotal()*len(q.totals) <= maxMarkWords {
			small = with
		} else {
			markings = append(markings, marking{q, []field{{cut: at}}, c.dimensions})
		}
	}
	if small.fields != nil {
		markings = append(markings, small)
	}
	return markings
}

// fetchMarks works out the query's totals, which are all distinct counts of one value.
func (q *sourceQuery) fetchMarks(ctx context.Context, known []map[string]*groups, maxGroups int) (*gathering, error) {
	found, values := q.newGathering(maxGroups), make([]float64, len(q.totals))
	for _, m := range q.markings(known) {
		err := q.rows.model.Engine.Rows(ctx, m.print(), func(row engine.Row) error {
			if row.Int(2) < 0 {
				return errNewSegment
			}
			word, bit := int(row.Int(0))/wordBits, int(row.Int(0))%wordBits
			total, word := word/m.wordsPerTotal(), word%m.wordsPerTotal()
			f := m.fields[word/m.rangeBlocks()*m.perWord()+bit/m.width()]
			if m.grouped != nil {
				labels := make(Segment, len(m.grouped))
				for i := range labels {
					labels[i] = row.Text(3 + i)
				}
				f.key = labels.key()
			}
			for i := range values {
				values[i] = math.NaN()
			}
			values[total] = row.Float(1)
			return found.add(f.cut, f.key, word%m.rangeBlocks()*m.width()+bit%m.width(), values)
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// print writes the statement. Each row of its result has a mark's number, how many values have it, a negative
// number if a row was in none of the segments, and the grouped dimensions.
func (m marking) print() string {
	d := m.rows.dialect()
	slice, where, own := m.rowSQL()
	value := m.totals[0].Value
	if !slices.Contains(own, "") {
		value = expr.OnlyIf(engine.AnyOf(own), value)
	}
	items, keys := []string{slice + " AS slice", value + " AS v"}, ""
	for i, dimension := range m.grouped {
		items, keys = append(items, fmt.Sprintf("%s AS d%d", m.label(dimension), i)), fmt.Sprintf("%s, d%d", keys, i)
	}
	for i, f := range m.fields {
		if m.isLabelled(f) && (i == 0 || m.fields[i-1].cut != f.cut) {
			items = append(items, fmt.Sprintf("%s AS f%d", m.fieldSQL(f.cut), f.cut))
		}
	}
	var words, cases, pieces []string
	for total, filter := range own {
		taken := "v IS NOT NULL"
		if filter != "" {
			items, taken = append(items, fmt.Sprintf("%s AS t%d", filter, total)), fmt.Sprintf("%s AND t%d", taken, total)
		}
		for first := 0; first < len(m.fields); first += m.perWord() {
			end := min(first+m.perWord(), len(m.fields))
			for block := range m.rangeBlocks() {
				word := len(words)
				marks := expr.OnlyIf(taken, fmt.Sprintf("coalesce(r%d * (%s), -1)", block, m.placesSQL(first, end)))
				words, cases = append(words, fmt.Sprintf("%s AS w%d", d.BitOr.Of(marks), word)), append(cases, fmt.Sprintf("WHEN %d THEN w%[1]d", word))
				for bit := 0; bit < (end-first)*m.width(); bit += pieceBits {
					pieces = append(pieces, fmt.Sprintf("(%d, %d, %d)", word, word*wordBits+bit, int64(1)<<bit))
				}
			}
		}
	}
	bits := make([]string, pieceBits)
	for bit := range bits {
		bits[bit] = fmt.Sprintf("(%d, %d)", bit, 1<<bit)
	}
	piece := d.Quotient.Of("CASE word "+strings.Join(cases, " ")+" END", "place")
	return fmt.Sprintf(`WITH %s, marks AS (
  SELECT %s%s
  FROM source_rows JOIN %s USING (slice) GROUP BY v%[3]s
), pieces AS (
  SELECT first_mark, %[5]s %% %[6]d AS piece%[3]s, count(*) AS n
  FROM marks CROSS JOIN (VALUES %[7]s) AS p(word, first_mark, place) GROUP BY %[8]s
)
SELECT first_mark + mark, CAST(sum(n) AS DOUBLE PRECISION), min(piece)%[3]s
FROM pieces CROSS JOIN (VALUES %[9]s) AS b(mark, place) WHERE %[10]s %% 2 <> 0 GROUP BY first_mark, mark%[3]s`,
		m.sourceRows(items, where), strings.Join(words, ",\n    "), keys, m.rangesSQL(), piece, 1<<pieceBits, strings.Join(pieces, ", "),
		positions(2+len(m.grouped)), strings.Join(bits, ", "), d.Quotient.Of("piece", "place"))
}

func (m marking) label(dimension int) string { return "coalesce(" + m.dimensions[dimension] + ", '')" }

func (m marking) isLabelled(f field) bool {
	return m.grouped == nil && len(m.cuts[f.cut].dimensions) > 0
}

// fieldSQL returns the number of a row's field in a cut, or null.
func (m marking) fieldSQL(cut int) string {
	dimensions, sql := m.cuts[cut].dimensions, "CASE"
	if len(dimensions) == 1 {
		sql += " " + m.label(dimensions[0])
	}
	for at, f := range m.fields {
		if f.cut != cut {
			continue
		}
		var tests []string
		for i, label := range strings.Split(f.key, labelSeparator) {
			if tests = append(tests, expr.Quote(label)); len(dimensions) > 1 {
				tests[i] = m.label(dimensions[i]) + " = " + tests[i]
			}
		}
		sql += fmt.Sprintf(" WHEN %s THEN %d", strings.Join(tests, " AND "), at)
	}
	return sql + " END"
}

// placesSQL returns a number with the lowest bit set of each of some fields that the row is in. It is null for a row with no field.
func (m marking) placesSQL(first, end int) string {
	var terms []string
	for at := first; at < end; at++ {
		f, term := m.fields[at], fmt.Sprint(int64(1)<<((at-first)*m.width()))
		if m.isLabelled(f) {
			term = fmt.Sprintf("CASE f%d WHEN %d THEN %s", f.cut, at, term)
			for at+1 < end && m.fields[at+1].cut == f.cut {
				at++
				term += fmt.Sprintf(" WHEN %d THEN %d", at, int64(1)<<((at-first)*m.width()))
			}
			term += fmt.Sprintf(" ELSE 0 * f%d END", f.cut)
		}
		terms = append(terms, term)
	}
	return strings.Join(terms, " + ")
}

// rangesSQL is a table with, for each slice and each block of ranges, a bit for those that hold the slice.
func (m marking) rangesSQL() string {
	blocks := m.rangeBlocks()
	words := make([]int64, (len(m.timeline.bounds)-1)*blocks)
	for i, r := range m.ranges {
		for slice, end := m.timeline.slicesOf(r); slice < end; slice++ {
			words[slice*blocks+i/m.width()] |= 1 << (i % m.width())
		}
	}
	var rows []string
	for slice := range len(words) / blocks {
		row := fmt.Sprint("(", slice)
		for _, word := range words[slice*blocks:][:blocks] {
			row += fmt.Sprintf(", CAST(%d AS BIGINT)", word)
		}
		rows = append(rows, row+")")
	}
	names := "slice"
	for block := range blocks {
		names += fmt.Sprint(", r", block)
	}
	return "(VALUES " + strings.Join(rows, ", ") + ") AS ranges(" + names + ")"
}
