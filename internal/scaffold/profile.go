package scaffold

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/dialect"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// kind is how a column is read.
type kind int

const (
	unread kind = iota
	textKind
	numberKind
	flagKind // yes or no, as 1 or 0
	timeKind // as days since 1970
	idKind
)

// column is a column, and what its values are like.
type column struct {
	*engine.Column
	words words
	kind  kind
	sql   string // its values as its kind, with null for blank
	id    engine.ID
	// fault is why it cannot be read as what it looks like.
	fault error

	filled int64
	// distinct is an estimate in a table of more than exactRows.
	distinct int64
	// low and high bound the values, or the lengths of texts. Times in the future do not count.
	low, high, total float64
	whole            bool
	// hasPlainValue is set where a value was seen that is not named as a variant is.
	hasPlainValue bool

	used   bool
	unused string // why it has no role, where that is not plain to see
}

const (
	exactRows  = 300_000
	sampleRows = 500
	// itemsEach is how many statistics a column has.
	itemsEach = 6
)

func (d *drafter) profile(s *source) error {
	d.engine.Progress("Profiling "+s.name, 0, 0)
	err := d.query(s, "count(*)", "", func(row engine.Row) { s.rows = row.Int(0) })
	if err != nil {
		return err
	}
	if s.rows == 0 {
		return fmt.Errorf("%s has no rows to learn from; export it again, or leave it out", s.table.Label)
	}
	for _, from := range s.table.Columns {
		if first, _ := s.table.Column(from.Name); first != from || strings.TrimSpace(from.Name) == "" {
			continue // no definition could name it
		}
		c := &column{Column: from, words: wordsOf(from.Name)}
		if err := d.read(s, c); err != nil {
			return err
		}
		s.columns = append(s.columns, c)
	}
	readable := filter(s.columns, func(c *column) bool { return c.kind != unread && c.fault == nil })
	for together := range slices.Chunk(readable, d.engine.Dialect.MaxColumns/itemsEach-1) {
		if d.measure(s, together...) == nil {
			continue
		}
		// In Parquet or a table a bad value shows only when it is read, so find whose it is.
		for _, c := range together {
			if c.fault = d.measure(s, c); d.engine.IsOwn(d.ctx, c.fault) {
				return c.fault
			}
		}
	}
	for _, c := range readable {
		if c.kind == numberKind && c.whole && c.low >= 0 && c.high <= 1 && !c.isAmount() {
			c.kind = flagKind
		}
	}
	return d.ctx.Err()
}

func (d *drafter) query(s *source, items, rest string, each func(engine.Row)) error {
	return d.engine.Rows(d.ctx, "SELECT "+items+" FROM "+s.table.From(alias)+" "+rest, func(row engine.Row) error {
		each(row)
		return nil
	})
}

// read settles a column's kind. Its name overrules its values where digits are no quantity.
func (d *drafter) read(s *source, c *column) (err error) {
	value := c.Value(alias)
	switch {
	case c.Type == expr.Date, c.Type == expr.Timestamp:
		d.readTime(c)
	case c.Type == expr.Boolean:
		c.kind = flagKind
		c.sql, c.fault = value.As(expr.Number)
	case c.Type != expr.Number && c.Type != expr.Text:
	case c.isNamedAsID():
		c.kind = idKind
		c.id, c.fault = c.ID(alias)
		c.sql = c.id.SQL
	case c.words.any(codeWords) && !c.isAmount():
		c.readText()
	case c.Type == expr.Number && c.words.endsIn(dateWords) && !c.isAmount() && !c.words.any(vocabulary{"to", "since", "until"}):
		// Day numbers and epoch seconds have a fault as times, and make no metric either.
		d.readTime(c)
	case c.Type == expr.Number:
		c.kind = numberKind
		c.sql, c.fault = value.As(expr.Number)
	default:
		if c.readText(); c.fault == nil {
			err = d.readDisguised(s, c)
		}
	}
	return err
}

func (c *column) readText() {
	c.kind = textKind
	c.sql, c.fault = c.label()
}

// label returns SQL for the values as a segment or a variant shows them, with null for blank.
func (c *column) label() (string, error) {
	sql, err := c.Label(alias)
	return "nullif(" + sql + ", '')", err
}

func (d *drafter) readTime(c *column) {
	var clock engine.Clock
	c.kind = timeKind
	if clock, c.fault = c.Clock(d.ctx, alias); c.fault == nil {
		c.sql = clock.DayNumber(d.Reading.Zone)
	}
}

var (
	isoDate  = regexp.MustCompile(`^\d{4}-\d\d-\d\d($|[T ])`)
	anyDigit = regexp.MustCompile(`\d`)
)

// readDisguised takes text for dates or numbers where most of it is, or where its name says so and
// it has digits. What then cannot be read is a fault to report, and not a label.
func (d *drafter) readDisguised(s *source, c *column) error {
	var seen, dates, numbers, digits int
	err := d.query(s, c.sql, fmt.Sprintf("WHERE %s IS NOT NULL LIMIT %d", c.sql, sampleRows), func(row engine.Row) {
		text := row.Text(0)
		c.hasPlainValue = c.hasPlainValue || strings.TrimSpace(text) != "" && !wordsOf(text).any(armValues)
		_, notNumber := strconv.ParseFloat(text, 64)
		if seen++; anyDigit.MatchString(text) {
			digits++
		}
		if isoDate.MatchString(text) {
			dates++
		}
		if notNumber == nil {
			numbers++
		}
	})
	switch most := seen / 2; {
	case dates > most, digits > most && c.words.endsIn(dateWords):
		d.readTime(c)
	case numbers > most && !c.words.endsIn(classWords), digits > 0 && (c.words.endsIn(moneyWords) || c.words.endsIn(totalWords)):
		c.kind = numberKind
		c.sql, c.fault = c.Value(alias).As(expr.Number)
	}
	return err
}

// measure fills in the columns' statistics, in one pass.
func (d *drafter) measure(s *source, columns ...*column) error {
	distinct := dialect.Form("count(DISTINCT %s)")
	if s.rows > exactRows {
		distinct = d.engine.Dialect.RoughDistinct
	}
	items := []string{"count(*)"}
	for _, c := range columns {
		size, only, total, fraction := c.sql, "", "0", "0"
		switch {
		case c.kind == textKind, c.kind == idKind && !c.id.Integer:
			size = "length(" + c.sql + ")"
		case c.kind == timeKind:
			only = fmt.Sprintf(" FILTER (WHERE %s <= %d)", c.sql, int(d.Today))
		case c.kind == numberKind:
			size = "CAST(" + c.sql + " AS DOUBLE PRECISION)"
			total, fraction = "sum("+size+")", "max("+size+" - floor("+size+"))"
		}
		items = append(items, "count("+c.sql+")", distinct.Of(c.sql))
		for _, item := range []string{"min(" + size + ")", "max(" + size + ")" + only, total, fraction} {
			items = append(items, "CAST("+item+" AS DOUBLE PRECISION)")
		}
	}
	return d.query(s, strings.Join(items, ", "), "", func(row engine.Row) {
		for i, c := range columns {
			at := 1 + i*itemsEach
			c.filled, c.distinct = row.Int(at), min(row.Int(at), row.Int(at+1))
			c.low, c.high, c.total, c.whole = row.Float(at+2), row.Float(at+3), row.Float(at+4), row.Float(at+5) == 0
		}
	})
}

// explainUnused accounts for every column that got no role.
func (d *drafter) explainUnused(s *source) {
	var idle []string
	for _, c := range s.columns {
		switch {
		case c.fault != nil:
			d.caution(s.name, &s.comments, "Left out %q: %s", c.Name, withFlags(c.fault))
		case c.used && c.Note != "":
			d.caution(s.name, &s.comments, "%s", c.Note)
		case c.used:
		case c.unused != "":
			idle = append(idle, c.Name+" ("+c.unused+")")
		default:
			idle = append(idle, c.Name)
		}
	}
	if len(idle) > 0 {
		s.comments = append(s.comments, "Not used: "+strings.Join(idle, ", ")+".")
	}
}
