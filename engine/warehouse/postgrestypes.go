package warehouse

import (
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
)

var postgresTypes = map[uint32]string{
	pgtype.Int8OID: "BIGINT", pgtype.Int4OID: "INTEGER", pgtype.Int2OID: "SMALLINT",
	pgtype.NumericOID: "DECIMAL", pgtype.Float4OID: "FLOAT", pgtype.Float8OID: "DOUBLE", pgtype.BoolOID: "BOOLEAN",
	pgtype.DateOID: "DATE", pgtype.TimestampOID: "TIMESTAMP", pgtype.TimestamptzOID: "TIMESTAMP WITH TIME ZONE",
	pgtype.IntervalOID: "INTERVAL", pgtype.TextOID: "VARCHAR", pgtype.VarcharOID: "VARCHAR", pgtype.BPCharOID: "CHAR",
}

// postgresFields leaves the Type empty where only the server's catalog knows it.
func postgresFields(columns []pgconn.FieldDescription) []Field {
	fields := make([]Field, len(columns))
	for i, column := range columns {
		fields[i] = Field{Name: column.Name, Type: postgresTypes[column.DataTypeOID]}
		if modifier := column.TypeModifier - 4; column.DataTypeOID == pgtype.NumericOID && modifier >= 0 {
			// The scale is the low 11 bits, signed. A negative one rounds to tens or more.
			precision, scale := modifier>>16, modifier<<21>>21
			fields[i].Type = fmt.Sprintf("DECIMAL(%d,%d)", max(precision-min(scale, 0), scale), max(scale, 0))
		}
	}
	return fields
}

var postgresTimeLayouts = map[uint32]string{
	pgtype.DateOID: time.DateOnly, pgtype.TimestampOID: time.DateTime, pgtype.TimestamptzOID: time.DateTime + "-07",
}

// postgresValue returns a value for result.add. What it cannot read, such as an infinite date, stays text.
func postgresValue(oid uint32, text []byte) any {
	if text == nil {
		return nil
	}
	switch oid {
	case pgtype.Int8OID, pgtype.Int4OID, pgtype.Int2OID:
		if whole, err := strconv.ParseInt(string(text), 10, 64); err == nil {
			return whole
		}
	case pgtype.BoolOID:
		return string(text) == "t"
	case pgtype.DateOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		if instant, err := time.Parse(postgresTimeLayouts[oid], string(text)); err == nil {
			return instant
		}
	}
	return string(text)
}
