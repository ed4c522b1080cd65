package pgcatalog

import (
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// knownType is a row of pg_type, with the type that stands for it in DuckDB.
type knownType struct {
	oid, list      pgsql.Type
	name, label    string
	size           int
	category, duck string
}

var knownTypes = []knownType{
	{pgtype.BoolOID, pgtype.BoolArrayOID, "bool", "boolean", 1, "B", "BOOLEAN"},
	{pgtype.QCharOID, pgtype.QCharArrayOID, "char", `"char"`, 1, "Z", "VARCHAR"},
	{pgtype.NameOID, pgtype.NameArrayOID, "name", "name", 64, "S", "VARCHAR"},
	{pgtype.Int8OID, pgtype.Int8ArrayOID, "int8", "bigint", 8, "N", "BIGINT"},
	{pgtype.Int2OID, pgtype.Int2ArrayOID, "int2", "smallint", 2, "N", "INTEGER"},
	{pgtype.Int4OID, pgtype.Int4ArrayOID, "int4", "integer", 4, "N", "INTEGER"},
	{pgtype.TextOID, pgtype.TextArrayOID, "text", "text", -1, "S", "VARCHAR"},
	{pgtype.OIDOID, pgtype.OIDArrayOID, "oid", "oid", 4, "N", "BIGINT"},
	{pgtype.Float4OID, pgtype.Float4ArrayOID, "float4", "real", 4, "N", "DOUBLE"},
	{pgtype.Float8OID, pgtype.Float8ArrayOID, "float8", "double precision", 8, "N", "DOUBLE"},
	{pgtype.BPCharOID, pgtype.BPCharArrayOID, "bpchar", "character", -1, "S", "VARCHAR"},
	{pgtype.VarcharOID, pgtype.VarcharArrayOID, "varchar", "character varying", -1, "S", "VARCHAR"},
	{pgtype.DateOID, pgtype.DateArrayOID, "date", "date", 4, "D", "DATE"},
	{pgtype.TimestampOID, pgtype.TimestampArrayOID, "timestamp", "timestamp without time zone", 8, "D", "TIMESTAMP"},
	{pgtype.TimestamptzOID, pgtype.TimestamptzArrayOID, "timestamptz", "timestamp with time zone", 8, "D", ""},
	{pgtype.IntervalOID, pgtype.IntervalArrayOID, "interval", "interval", 16, "T", ""},
	{pgtype.NumericOID, pgtype.NumericArrayOID, "numeric", "numeric", -1, "N", "DOUBLE"},
}

// resultTypes are what DuckDB's types are sent as. Any other is sent as text.
var resultTypes = map[string]pgsql.Type{
	"BOOLEAN": pgsql.Bool, "INTEGER": pgsql.Int4, "BIGINT": pgsql.Int8, "HUGEINT": pgsql.Int8, "DOUBLE": pgsql.Float,
	"DATE": pgsql.Date, "TIMESTAMP": pgsql.Timestamp,
	"VARCHAR[]": pgtype.TextArrayOID, "INTEGER[]": pgtype.Int4ArrayOID, "BIGINT[]": pgtype.Int8ArrayOID,
}

func findType(matches func(knownType) bool) knownType {
	for _, t := range knownTypes {
		if matches(t) {
			return t
		}
	}
	return knownType{}
}

// firstTableID is where PostgreSQL starts to number what users make.
const firstTableID = 16384

// objects are what a type such as regclass can name, by their ids.
func objects(kind string, session *pgsql.Session) map[int64]string {
	switch kind {
	case "regclass":
		named := map[int64]string{1247: "pg_type", 1255: "pg_proc", 1259: "pg_class", 1262: "pg_database", 2606: "pg_constraint", 2615: "pg_namespace", 3079: "pg_extension"}
		for i, table := range session.Tables {
			named[firstTableID+int64(i)] = table.Name
		}
		return named
	case "regnamespace":
		return map[int64]string{11: "pg_catalog", 2200: pgsql.Schema, 13000: "information_schema"}
	case "regtype":
		named := map[int64]string{}
		for _, t := range knownTypes {
			named[int64(t.oid)], named[int64(t.list)] = t.label, t.label+"[]"
		}
		return named
	}
	return nil
}
