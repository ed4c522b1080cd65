package warehouse

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

const (
	// resultLimit is the most bytes that one result may take in memory.
	resultLimit = 1 << 30
	batchRows   = 8192
)

// arrowType returns the type that holds a Field's values. What has none of its own is text.
func arrowType(fieldType string) arrow.DataType {
	switch kind, _, _ := strings.Cut(fieldType, "("); kind {
	case "BIGINT", "INTEGER", "SMALLINT", "TINYINT":
		return arrow.PrimitiveTypes.Int64
	case "FLOAT", "DOUBLE", "DECIMAL":
		return arrow.PrimitiveTypes.Float64
	case "BOOLEAN":
		return arrow.FixedWidthTypes.Boolean
	case "DATE":
		return arrow.FixedWidthTypes.Date32
	case "TIMESTAMP", "TIMESTAMP_NS":
		return &arrow.TimestampType{Unit: arrow.Microsecond}
	case "TIMESTAMP WITH TIME ZONE":
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"}
	}
	return arrow.BinaryTypes.StringView
}

// result gathers the rows of one attempt.
type result struct {
	limit, size int
	fields      []Field
	builder     *array.RecordBuilder
	rows        int // in the builder
	batches     []arrow.RecordBatch
}

func (r *result) start(fields []Field) {
	columns := make([]arrow.Field, len(fields))
	for i, field := range fields {
		columns[i] = arrow.Field{Name: field.Name, Type: arrowType(field.Type), Nullable: true}
	}
	r.fields, r.builder = fields, array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(columns, nil))
}

// add appends a value to a column: nil, an int64, float64, bool or time.Time, or the text of a number or string.
func (r *result) add(column int, value any) error {
	r.size += 8
	builder := r.builder.Field(column)
	if value == nil {
		builder.AppendNull()
		return nil
	}
	var ok bool
	switch b := builder.(type) {
	case *array.Int64Builder:
		var whole int64
		whole, ok = value.(int64)
		b.Append(whole)
	case *array.Float64Builder:
		var number float64
		number, ok = toFloat(value)
		if r.fields[column].Type == "FLOAT" {
			number = float64(float32(number)) // its text is the shortest that tells 32-bit floats apart
		}
		b.Append(number)
	case *array.BooleanBuilder:
		var truth bool
		truth, ok = value.(bool)
		b.Append(truth)
	case *array.Date32Builder:
		var day time.Time
		day, ok = value.(time.Time)
		b.Append(arrow.Date32(day.Unix() / (24 * 60 * 60)))
	case *array.TimestampBuilder:
		var instant time.Time
		instant, ok = value.(time.Time)
		b.Append(arrow.Timestamp(instant.UnixMicro()))
	case *array.StringViewBuilder:
		var text string
		text, ok = value.(string)
		r.size += 8 + len(text)
		b.Append(text)
	}
	if !ok {
		field := r.fields[column]
		return &Error{
			message: fmt.Sprintf("column %q of the result holds the %s %.40q, which Noctua cannot read", field.Name, field.Type, fmt.Sprint(value)),
			fix:     "cast it to text, or filter it out",
		}
	}
	return nil
}

func toFloat(value any) (float64, bool) {
	if text, isText := value.(string); isText {
		number, err := strconv.ParseFloat(text, 64)
		return number, err == nil
	}
	number, ok := value.(float64)
	return number, ok
}

func (r *result) endRow() error {
	if r.size > r.limit {
		return &Error{kind: ErrResultTooLarge, message: fmt.Sprintf("the query's result is over %d MiB", r.limit>>20), fix: "ask for fewer groups, periods or metrics"}
	}
	if r.rows++; r.rows == batchRows {
		r.finish()
	}
	return nil
}

// finish closes the open batch and returns them all.
func (r *result) finish() []arrow.RecordBatch {
	if r.rows > 0 {
		r.batches, r.rows = append(r.batches, r.builder.NewRecordBatch()), 0
	}
	return r.batches
}
