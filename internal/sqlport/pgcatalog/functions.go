package pgcatalog

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/noctua-metrics/noctua/internal/expr"
	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// maxMadeBytes bounds a text or an array that a statement makes, since DuckDB's limit on memory does not count those.
const maxMadeBytes = 2048

func bounded(sql string, bytes int) string {
	return fmt.Sprintf("list_transform([%s], lambda made: CASE WHEN strlen(made::VARCHAR) > %d THEN error('a value is over %[2]d bytes') ELSE made END)[1]", sql, bytes)
}

// plainFunctions mean the same in DuckDB, and make nothing much larger than they are given.
var plainFunctions = strings.Fields(`count min max sum bool_and bool_or array_agg row_number rank dense_rank
	lower upper length substr substring left right split_part strpos starts_with ltrim rtrim abs unnest generate_subscripts`)

const (
	noText      = "NULL::VARCHAR"
	description = "(SELECT described.note FROM (SELECT objoid, objsubid, description FROM pg.pg_description) AS described(id, part, note) WHERE described.id = %[1]s AND described.part = "
)

// functions are the forms of the others. In one, %[1]s is the first argument.
var functions = map[string]string{
	"pg_table_is_visible": "(%[1]s IS NOT NULL)", "pg_type_is_visible": "(%[1]s IS NOT NULL)", "pg_function_is_visible": "(%[1]s IS NOT NULL)",
	"pg_collation_is_visible": "(%[1]s IS NOT NULL)", "pg_relation_is_publishable": "false", "pg_is_in_recovery": "false", "pg_is_other_temp_schema": "false",
	"pg_my_temp_schema": "0::BIGINT", "pg_table_size": "NULL::BIGINT", "pg_relation_size": "NULL::BIGINT", "pg_total_relation_size": "NULL::BIGINT",
	"pg_database_size": "NULL::BIGINT", "pg_size_pretty": noText, "shobj_description": noText,
	// These describe what the port has none of.
	"pg_get_expr": noText, "pg_get_constraintdef": noText, "pg_get_indexdef": noText, "pg_get_viewdef": noText, "pg_get_triggerdef": noText,
	"pg_get_partkeydef": noText, "pg_get_serial_sequence": noText, "pg_get_statisticsobjdef_columns": noText,
	"pg_get_function_result": noText, "pg_get_function_arguments": noText, "pg_tablespace_location": noText,
	"pg_partition_ancestors": "unnest([]::BIGINT[])", "pg_partition_root": "NULL::BIGINT",

	"obj_description": description + "0)", "col_description": description + "%[2]s)",
	"format_type": lookup(objects("regtype", nil)), "pg_encoding_to_char": "'UTF8'", "getdatabaseencoding": "'UTF8'",
	"version": literalForm("PostgreSQL " + pgsql.Version + " (Noctua)"), "current_schema": literalForm(pgsql.Schema),
	"current_schemas": "CASE WHEN %[1]s THEN ['pg_catalog', 'public'] ELSE ['public'] END",
	"array_length":    "nullif(len(%[1]s), 0)", "array_upper": "nullif(len(%[1]s), 0)", "cardinality": "len(%[1]s)",
	"array_to_string":                    bounded("array_to_string(%[1]s, %[2]s)", maxMadeBytes),
	"replace":                            bounded("replace("+bounded("%[1]s", maxMadeBytes)+", %[2]s, "+bounded("%[3]s", 32)+")", maxMadeBytes),
	"quote_ident":                        bounded(`regexp_replace('"' || replace(%[1]s, '"', '""') || '"', '^"([a-z_][a-z0-9_]*)"$', '\1')`, maxMadeBytes),
	"information_schema._pg_expandarray": "unnest(list_transform(%[1]s, lambda item, place: {'x': item, 'n': place}))",
}

// renamedFunctions are plain ones that DuckDB has under another name.
var renamedFunctions = map[string]string{"btrim": "trim", "char_length": "length"}

func literalForm(text string) string { return strings.ReplaceAll(expr.Quote(text), "%", "%%") }

func (p *printer) call(f *pg.FuncCall) string {
	name := builtIn(f.Funcname)
	if kind, ok := strings.CutPrefix(name, "to_"); ok && len(f.Args) == 1 && objects(kind, p.session) != nil {
		return p.objectID(kind, objects(kind, p.session), f.Args[0], false)
	}
	// Many of DuckDB's functions are macros, which repeat their arguments.
	args := each(f.Args, func(n *pg.Node) string { return p.repeated(3, n) })
	if form, ok := functions[name]; ok {
		if strings.Contains(form, fmt.Sprintf("%%[%d]s", len(args)+1)) {
			return p.fail(pgsql.UndefinedFunction, "function %s needs more arguments", name)
		}
		return fill(form, args)
	}
	if sql, ok := p.sessionFunction(name, f.Args); ok {
		return sql
	}
	switch {
	case name == "json_build_object":
		return bounded("json_object("+strings.Join(args, ", ")+")::VARCHAR", maxMadeBytes)
	case name == "concat":
		return bounded("concat("+strings.Join(args, ", ")+")", maxMadeBytes)
	case name == "string_agg":
		return bounded(p.plainCall(name, args, f), maxMadeBytes)
	case renamedFunctions[name] != "":
		return p.plainCall(renamedFunctions[name], args, f)
	case slices.Contains(plainFunctions, name):
		return p.plainCall(name, args, f)
	}
	return p.fail(pgsql.UndefinedFunction, "function %.100s does not exist on this port", name)
}

// fill puts arguments in a form, which need not use them all.
func fill(form string, args []string) string {
	pairs := []string{"%%", "%"}
	for i, arg := range args {
		pairs = append(pairs, fmt.Sprintf("%%[%d]s", i+1), arg)
	}
	return strings.NewReplacer(pairs...).Replace(form)
}

func (p *printer) plainCall(name string, args []string, f *pg.FuncCall) string {
	sql := name + "(" + when(f.AggStar, "*") + when(f.AggDistinct, "DISTINCT ") + strings.Join(args, ", ") + clause(" ORDER BY ", p.ordering, f.AggOrder...) + ")"
	if f.AggFilter != nil {
		sql += " FILTER (WHERE " + p.expression(f.AggFilter) + ")"
	}
	const explicitFrame = 1 // FRAMEOPTION_NONDEFAULT
	if over := f.Over; over.GetFrameOptions()&explicitFrame != 0 {
		return p.refuse("a window's frame")
	} else if over != nil {
		sql += " OVER (" + clause("PARTITION BY ", p.expression, over.PartitionClause...) + clause(" ORDER BY ", p.ordering, over.OrderClause...) + ")"
	}
	return sql
}

// sessionFunction prints a function whose value is the connection's own.
func (p *printer) sessionFunction(name string, args []*pg.Node) (string, bool) {
	var last *pg.Node
	if len(args) > 0 {
		last = args[len(args)-1]
	}
	switch name {
	case "current_user", "session_user", "current_role", "user", "pg_get_userbyid":
		return expr.Quote(p.session.User), true
	case "current_database", "current_catalog":
		return expr.Quote(p.session.Database), true
	case "pg_backend_pid":
		return fmt.Sprint(p.session.ProcessID) + "::INTEGER", true
	case "current_setting":
		if len(args) == 0 {
			return "", false
		}
		setting, isKnown := p.text(args[0])
		if value, ok := p.session.Settings[strings.ToLower(setting)]; ok {
			return expr.Quote(value), true
		} else if last.GetAConst().GetBoolval().GetBoolval() || !isKnown && args[0].GetParamRef() != nil {
			return noText, true
		}
		return p.fail(pgsql.UndefinedObject, "unrecognized configuration parameter %.100q; SHOW ALL lists this connection's", setting), true
	case "has_table_privilege", "has_column_privilege", "has_any_column_privilege", "has_schema_privilege", "has_database_privilege", "pg_has_role":
		return "regexp_matches(" + p.expression(last) + ", 'select|usage|connect', 'i')", true
	}
	return "", false
}
