package plan

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// windows are a SELECT's window functions. Their values follow each row's own.
type windows struct {
	definitions []*pg.Node
	calls       []*window
	aggregates  []*aggregate
	width       int
}

type window struct {
	partition []*expr
	order     ordering
	// fill gives the values for one partition's rows, which are in order.
	fill func(part []row, set func(i int, value any))
}

// The parser's flags for a frame.
const (
	frameRange, frameRows                    = 0x2, 0x4
	fromStart, toEnd                         = 0x20, 0x100
	fromCurrent                              = 0x200
	fromBefore, toBefore, fromAfter, toAfter = 0x800, 0x1000, 0x2000, 0x4000
	frameKnown                               = 0x7ff7
)

func (s *scope) window(name string, n *pg.FuncCall) *expr {
	all, over := s.windows, n.Over
	if all == nil {
		fail(pgsql.Grouping, n.Location, "a window function is not allowed here; put it in a subquery")
	}
	if at := slices.IndexFunc(all.definitions, func(d *pg.Node) bool { return d.GetWindowDef().Name == over.Name }); at >= 0 {
		over = all.definitions[at].GetWindowDef()
	} else if over.Name != "" {
		fail(pgsql.UndefinedObject, over.Location, "window %q does not exist", over.Name)
	}
	if over.Refname != "" || n.AggDistinct || n.AggFilter != nil && !slices.Contains(aggregateNames, name) {
		unsupported(n.Location, "this form of window")
	}
	inner := &scope{planner: s.planner, from: s.from, ctes: s.ctes, grouping: s.grouping}
	w := &window{partition: inner.bindAll(over.PartitionClause), order: inner.orderBy(over.OrderClause, nil)}
	position := len(all.calls)
	all.calls = append(all.calls, w)
	value := func(r row) any { return r[all.width+position] }
	e := &expr{op: "window", t: pgsql.Int8, at: n.Location, identity: w, size: 1, varies: true, eval: value}
	switch {
	case len(n.Args) == 0 && slices.Contains([]string{"row_number", "rank", "dense_rank"}, name):
		w.fill = w.ranks(name)
	case len(n.Args) >= 1 && len(n.Args) <= 3 && (name == "lag" || name == "lead"):
		args := inner.bindAll(n.Args)
		args = append(args, []*expr{nil, constant(pgsql.Int4, int64(1), n.Location), null(n.Location)}[len(args):]...)
		pair := s.unify(args[0], args[2])
		e.args = []*expr{pair[0], pair[1], s.coerce(args[1], pgsql.Int4)}
		e.t, e.measure, w.fill = pair[0].t, pair[0].measure.and(pair[1].measure), neighbours(name == "lag", e.args)
	case slices.Contains(aggregateNames, name):
		a := inner.aggregateCall(name, n)
		e, all.aggregates = a.result("window", w, value), append(all.aggregates, a)
		e.args, w.fill = []*expr{a.arg, a.filter}, s.frames(w, a, over)
	default:
		unsupported(n.Location, name+"() over a window, with these arguments")
	}
	e.args = slices.Concat(e.args, w.partition, w.order.keys)
	return e
}

func (w *window) ranks(name string) func([]row, func(int, any)) {
	return func(part []row, set func(int, any)) {
		rank := int64(1)
		for i := range part {
			if i > 0 && (name == "row_number" || w.order.compare(part[i-1], part[i]) != 0) {
				if rank++; name == "rank" {
					rank = int64(i + 1)
				}
			}
			set(i, rank)
		}
	}
}

// neighbours is lag or lead, whose arguments are the value, its default and the distance.
func neighbours(looksBack bool, args []*expr) func([]row, func(int, any)) {
	return func(part []row, set func(int, any)) {
		for i, r := range part {
			distance, ok := args[2].eval(r).(int64)
			if looksBack {
				distance = -distance
			}
			if at := int64(i) + distance; ok && at >= 0 && at < int64(len(part)) {
				set(i, args[0].eval(part[at]))
			} else if ok {
				set(i, args[1].eval(r))
			}
		}
	}
}

func (s *scope) frames(w *window, a *aggregate, over *pg.WindowDef) func([]row, func(int, any)) {
	has := func(flags int32) bool { return over.FrameOptions&flags != 0 }
	if has(^frameKnown) || has(frameRange) && has(fromCurrent|fromBefore|toBefore|fromAfter|toAfter) {
		unsupported(over.Location, "this frame; count it in ROWS")
	}
	distance := func(tree *pg.Node, isBefore bool) int {
		count := tree.GetAConst().GetIval()
		if tree != nil && (count == nil || count.Ival < 0) {
			unsupported(over.Location, "a frame whose size is not a plain number")
		} else if isBefore {
			return -int(count.GetIval())
		}
		return int(count.GetIval())
	}
	from, to := distance(over.StartOffset, has(fromBefore)), distance(over.EndOffset, has(toBefore))
	if has(fromStart) {
		from = math.MinInt32
	}
	if has(toEnd) {
		to = math.MaxInt32
	}
	return func(part []row, set func(int, any)) {
		var sum total
		start, next := 0, 0
		for i := range part {
			if first := max(i+from, 0); first != start {
				sum, start, next = total{}, first, first
			}
			for ; next < len(part) && (next <= i+to || !has(frameRows) && w.order.compare(part[i], part[next]) == 0); next++ {
				s.add(a, &sum, part[next], w.partition)
			}
			set(i, a.value(&sum))
		}
	}
}

func (p *planner) windowed(from *source, all *windows) *source {
	return &source{isCondensed: from.isCondensed, read: func([]*expr) rows {
		var kept []row
		for r := range p.scan(from) {
			all.width = len(r)
			kept = append(kept, p.hold(slices.Concat(r, make(row, len(all.calls)))))
		}
		for position, w := range all.calls {
			// A partition's row is a copy that also has its place among all, and then its keys to sort by.
			parts := map[string][]row{}
			for i, r := range kept {
				key := keyOf(p.evalInto(nil, w.partition, r)...)
				parts[key] = append(parts[key], p.hold(p.evalInto(append(slices.Clip(r), int64(i)), w.order.keys, r)))
			}
			for _, part := range parts {
				p.sort(part, w.order)
				w.fill(part, func(i int, value any) { kept[part[i][len(kept[0])].(int64)][all.width+position] = value })
			}
		}
		return slices.Values(kept)
	}}
}
