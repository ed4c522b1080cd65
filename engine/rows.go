package engine

import (
	"context"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Row is one row of a batch, for results small enough to be read a value at a time.
type Row struct {
	batch arrow.RecordBatch
	index int
}

// Rows calls each for every row of a query, in order. A row is valid only until each returns.
func (e *Engine) Rows(ctx context.Context, sql string, each func(Row) error) error {
	return e.Query(ctx, sql, func(batch arrow.RecordBatch) error {
		for index := range int(batch.NumRows()) {
			if err := each(Row{batch, index}); err != nil {
				return err
			}
		}
		return nil
	})
}

// IsNull reports whether a column is null.
func (r Row) IsNull(column int) bool { return r.batch.Column(column).IsNull(r.index) }

// Text returns a VARCHAR column, and "" for null.
func (r Row) Text(column int) string {
	if r.IsNull(column) {
		return ""
	}
	return strings.Clone(r.batch.Column(column).(*array.StringView).Value(r.index))
}

// Float returns a DOUBLE column, and NaN for null.
func (r Row) Float(column int) float64 {
	if r.IsNull(column) {
		return math.NaN()
	}
	return r.batch.Column(column).(*array.Float64).Value(r.index)
}

// Int returns an INTEGER or BIGINT column, or a DATE as days from 1970, and 0 for null.
func (r Row) Int(column int) int64 {
	if r.IsNull(column) {
		return 0
	}
	switch values := r.batch.Column(column).(type) {
	case *array.Int32:
		return int64(values.Value(r.index))
	case *array.Date32:
		return int64(values.Value(r.index))
	}
	return r.batch.Column(column).(*array.Int64).Value(r.index)
}
