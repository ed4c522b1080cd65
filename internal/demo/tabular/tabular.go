// Package tabular writes made-up tables as Parquet.
package tabular

import (
	"context"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/noctua-metrics/noctua/calendar"
)

const groupRows = 122_880 // DuckDB's own

// Table is columns that work out each row's value as it is written.
type Table struct {
	Name    string
	Rows    int
	Columns []Column
}

// Column is one of a table's.
type Column struct {
	name     string
	logical  schema.LogicalType
	physical parquet.Type
	write    func(w file.ColumnChunkWriter, from, to int) error
}

type batchWriter[T any] interface {
	WriteBatch(values []T, definitions, repetitions []int16) (int64, error)
}

func newColumn[T any](name string, logical schema.LogicalType, physical parquet.Type, value func(row int) T) Column {
	var values []T
	return Column{name, logical, physical, func(w file.ColumnChunkWriter, from, to int) error {
		values = values[:0]
		for row := from; row < to; row++ {
			values = append(values, value(row))
		}
		_, err := w.(batchWriter[T]).WriteBatch(values, nil, nil)
		return errors.Join(err, w.Close())
	}}
}

// Integers returns a column of whole numbers.
func Integers(name string, value func(row int) int64) Column {
	return newColumn(name, schema.NoLogicalType{}, parquet.Types.Int64, value)
}

// Numbers returns a column of doubles.
func Numbers(name string, value func(row int) float64) Column {
	return newColumn(name, schema.NoLogicalType{}, parquet.Types.Double, value)
}

// Booleans returns a column of true and false.
func Booleans(name string, value func(row int) bool) Column {
	return newColumn(name, schema.NoLogicalType{}, parquet.Types.Boolean, value)
}

// Timestamps returns a column of instants, in microseconds from 1970.
func Timestamps(name string, micros func(row int) int64) Column {
	return newColumn(name, schema.NewTimestampLogicalType(true, schema.TimeUnitMicros), parquet.Types.Int64, micros)
}

// Dates returns a column of days.
func Dates(name string, value func(row int) calendar.Date) Column {
	return newColumn(name, schema.DateLogicalType{}, parquet.Types.Int32, func(row int) int32 { return int32(value(row)) })
}

// Texts returns a column of a few different texts.
func Texts(name string, value func(row int) string) Column {
	known := map[string]parquet.ByteArray{} // a few values fill millions of rows
	return newColumn(name, schema.StringLogicalType{}, parquet.Types.ByteArray, func(row int) parquet.ByteArray {
		text := value(row)
		bytes, ok := known[text]
		if !ok {
			bytes = parquet.ByteArray(text)
			known[text] = bytes
		}
		return bytes
	})
}

// Write puts the table out as Parquet, and tells wrote of each group of rows.
func (t Table) Write(ctx context.Context, w io.Writer, wrote func(rows int)) error {
	var fields schema.FieldList
	properties := []parquet.WriterProperty{parquet.WithCompression(compress.Codecs.Snappy)}
	for _, c := range t.Columns {
		field, err := schema.NewPrimitiveNodeLogical(c.name, parquet.Repetitions.Required, c.logical, c.physical, -1, -1)
		if err != nil {
			return err
		}
		fields = append(fields, field)
		properties = append(properties, parquet.WithDictionaryFor(c.name, c.physical == parquet.Types.ByteArray))
	}
	root, err := schema.NewGroupNode(t.Name, parquet.Repetitions.Required, fields, -1)
	if err != nil {
		return err
	}
	out, err := file.NewParquetWriterWithError(w, root, file.WithWriterProps(parquet.NewWriterProperties(properties...)))
	if err != nil {
		return err
	}
	for from := 0; from < t.Rows; from += groupRows {
		to := min(from+groupRows, t.Rows)
		if err := errors.Join(ctx.Err(), t.writeGroup(out, from, to)); err != nil {
			return err
		}
		wrote(to - from)
	}
	return out.Close()
}

func (t Table) writeGroup(out *file.Writer, from, to int) error {
	group, err := out.AppendRowGroupChecked()
	if err != nil {
		return err
	}
	for _, c := range t.Columns {
		chunk, err := group.NextColumn()
		if err != nil {
			return err
		}
		if err := c.write(chunk, from, to); err != nil {
			return err
		}
	}
	return group.Close()
}
