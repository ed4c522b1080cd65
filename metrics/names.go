package metrics

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/expr"
)

// precedence settles a name that is both a column and a dimension. A filter takes the dimension, so
// that it keeps exactly the segment that a cut shows.
type precedence int

const (
	columnsFirst precedence = iota
	dimensionsFirst
	// idsFirst is columnsFirst for a subject's key, in which a column's text is its id.
	idsFirst
)

// evaluate gives meaning to a value from the YAML, over the rows of one relation.
func (r *Rows) evaluate(over *relation, text configs.Text, order precedence) (expr.Value, error) {
	_, value, err := r.parseAndPrint(over, text, order)
	return value, locate(text, err)
}

// typed evaluates a value over the source's own rows, as one type.
func (r *Rows) typed(text configs.Text, order precedence, want expr.Type) (expr.Value, string, error) {
	node, value, err := r.parseAndPrint(r.root, text, order)
	if err != nil {
		return value, "", locate(text, err)
	}
	sql, err := value.As(want)
	if errors.Is(err, expr.ErrType) {
		err = expr.TypeError(node, value.Type, want)
	}
	return value, sql, locate(text, err)
}

func (r *Rows) parseAndPrint(over *relation, text configs.Text, order precedence) (node expr.Node, value expr.Value, err error) {
	if slices.Contains(r.resolving, text) {
		return nil, value, &expr.Error{Message: "it is defined in terms of itself", Hint: "use a column in it"}
	}
	r.resolving = append(r.resolving, text)
	defer func() { r.resolving = r.resolving[:len(r.resolving)-1] }()

	whole := &expr.Name{Parts: []string{strings.TrimSpace(text.Value)}}
	resolve := func(name *expr.Name) (expr.Value, error) { return r.lookup(over, name, order) }
	requested := r.model.DimensionsOnly && text.At.Line == 0
	if requested {
		resolve = func(name *expr.Name) (expr.Value, error) { return r.requestedDimension(over, name) }
	}
	if _, isColumn := over.table.Column(text.Value); isColumn {
		node = whole
	} else if node, err = expr.Parse(text.Value); err != nil {
		if isOnlyWords(text.Value) && !requested {
			err = r.unknownName(over, whole)
		}
		return nil, value, err
	}
	if requested {
		if err := expr.CheckBounds(node); err != nil {
			return nil, value, err
		}
	}
	value, err = expr.Print(node, r.dialect(), resolve)
	return node, value, err
}

// isOnlyWords reports whether text that does not parse was more likely meant as a column's name.
func isOnlyWords(text string) bool {
	return !strings.ContainsAny(text, `'"()=<>+*/,`) && !strings.Contains(strings.ToLower(text), " is ")
}

func (r *Rows) column(of *relation, name string) (*engine.Column, bool) {
	column, ok := of.table.Column(name)
	if ok {
		r.note(column.Note)
	}
	return column, ok
}

// lookup resolves a name in an expression: a column, dimension or subject of the relation, or a
// dimension or column of a source that joins lead to.
func (r *Rows) lookup(over *relation, name *expr.Name, order precedence) (expr.Value, error) {
	in := r.resolving[len(r.resolving)-1]
	if len(name.Parts) == 1 {
		own, isDimension := over.source.Dimensions.Get(name.Parts[0])
		column, isColumn := r.column(over, name.Parts[0])
		switch {
		case order == dimensionsFirst && !isDimension && r.model.lostDimension(over.source, name, in):
			return expr.Value{}, errWithheld
		case isColumn && order == idsFirst:
			return column.IDValue(over.innerAlias()).Map(over.expose), nil
		case isColumn && (order == columnsFirst || !isDimension):
			return over.value(column), nil
		case isDimension && own.Expr == in:
			return expr.Value{}, r.unknownName(over, name) // in its own definition, it can only mean a column
		}
		if key, ok := subjectKey(over.source, name.Parts[0]); ok && !isDimension {
			return r.evaluate(over, key, columnsFirst)
		}
	}
	dimension, isDimension, err := r.model.findDimension(over.source, name)
	if err != nil {
		return expr.Value{}, err
	}
	if err := r.model.checkMeaning(over.source, name, in); err != nil {
		return expr.Value{}, err
	}
	if isDimension && order == dimensionsFirst {
		return r.dimension(over, dimension)
	}
	value, isColumn, err := r.joinedColumn(over, name, dimension, isDimension)
	switch {
	case isColumn || err != nil:
		return value, err
	case isDimension:
		return r.dimension(over, dimension)
	}
	return expr.Value{}, r.unknownName(over, name)
}

// joinedColumn finds a column behind a qualifier. Where the name is also a dimension, only that
// dimension's source is looked at.
func (r *Rows) joinedColumn(over *relation, name *expr.Name, dimension Dimension, isDimension bool) (expr.Value, bool, error) {
	if len(name.Parts) == 1 {
		return expr.Value{}, false, nil
	}
	last := name.Parts[len(name.Parts)-1]
	var openErr error
	path, found, err := r.model.route(over.source, name, func(source *configs.Source) bool {
		if isDimension && source != dimension.Path.end(over.source) {
			return false
		}
		table, err := r.model.Table(r.ctx, source)
		if err != nil {
			openErr = err
			return false
		}
		_, has := table.Column(last)
		return has
	})
	if err != nil || !found {
		return expr.Value{}, false, errors.Join(err, openErr)
	}
	end, err := r.follow(over, path)
	if err != nil {
		return expr.Value{}, false, err
	}
	column, _ := r.column(end, last)
	return end.value(column), true, nil
}

func (r *Rows) unknownName(over *relation, name *expr.Name) error {
	known := slices.Concat(over.table.ColumnNames(), r.model.DimensionNames(over.source))
	known = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(known))), func(have string) bool { return strings.EqualFold(have, name.String()) })
	return &expr.Error{
		Offset:  name.Offset(),
		Message: fmt.Sprintf("%s has no column %q", over.table.Label, name),
		Hint:    configs.Suggest(name.String(), "columns", known),
	}
}

func (r *Rows) dimension(over *relation, dimension Dimension) (expr.Value, error) {
	end, err := r.follow(over, dimension.Path)
	if err != nil {
		return expr.Value{}, err
	}
	value, err := r.evaluate(end, dimension.Definition.Expr, columnsFirst)
	if _, isColumn := end.table.Column(dimension.Definition.Expr.Value); err != nil || isColumn || end == r.root {
		return value, err
	}
	// A row with no match has a null dimension, even one whose expression has an ELSE.
	return value.Map(func(sql string) string {
		return "CASE WHEN " + end.alias + ".id IS NOT NULL THEN " + sql + " END"
	}), nil
}

// id evaluates a subject's key.
func (r *Rows) id(over *relation, key configs.Text) (engine.ID, error) {
	if column, ok := r.column(over, key.Value); ok {
		id, err := column.ID(over.innerAlias())
		id.SQL = over.expose(id.SQL)
		return id, err
	}
	value, err := r.evaluate(over, key, idsFirst)
	if err != nil {
		return engine.ID{}, err
	}
	label, err := value.Label(r.dialect())
	return r.model.Engine.TextID(label), err
}
