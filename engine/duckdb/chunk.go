package duckdb

import (
	"encoding/binary"
	"fmt"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
	api "github.com/duckdb/duckdb-go-bindings"
)

var arrowTypes = map[api.Type]arrow.DataType{
	api.TypeBoolean:     arrow.FixedWidthTypes.Boolean,
	api.TypeTinyInt:     arrow.PrimitiveTypes.Int8,
	api.TypeSmallInt:    arrow.PrimitiveTypes.Int16,
	api.TypeInteger:     arrow.PrimitiveTypes.Int32,
	api.TypeBigInt:      arrow.PrimitiveTypes.Int64,
	api.TypeUTinyInt:    arrow.PrimitiveTypes.Uint8,
	api.TypeUSmallInt:   arrow.PrimitiveTypes.Uint16,
	api.TypeUInteger:    arrow.PrimitiveTypes.Uint32,
	api.TypeUBigInt:     arrow.PrimitiveTypes.Uint64,
	api.TypeFloat:       arrow.PrimitiveTypes.Float32,
	api.TypeDouble:      arrow.PrimitiveTypes.Float64,
	api.TypeDate:        arrow.PrimitiveTypes.Date32,
	api.TypeTimestamp:   &arrow.TimestampType{Unit: arrow.Microsecond},
	api.TypeTimestampTZ: &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
	api.TypeVarchar:     arrow.BinaryTypes.StringView,
}

// chunkReader shows DuckDB's chunks as Arrow. A flat vector of a fixed width and its validity mask
// already have Arrow's layout, and are not copied. Booleans and long strings go through buffers
// that the next chunk reuses.
type chunkReader struct {
	first   api.IdxT // columns before this one are skipped
	fields  []arrow.Field
	schema  *arrow.Schema
	columns []columnBuffers
}

type columnBuffers struct {
	values, text []byte
	// One chunk is usually laid out where the last one was, so the same array shows it.
	array  arrow.Array
	layout layout
}

type layout struct {
	buffers               [3]*byte
	rows, nulls, textSize int
}

func (r *chunkReader) addColumn(name string, duckType api.Type) error {
	arrowType, ok := arrowTypes[duckType]
	if !ok {
		return fmt.Errorf("column %s has a type that cannot be read (DuckDB type %d); cast it to DOUBLE, BIGINT or VARCHAR", name, duckType)
	}
	r.fields = append(r.fields, arrow.Field{Name: name, Type: arrowType, Nullable: true})
	r.columns = append(r.columns, columnBuffers{})
	return nil
}

func (r *chunkReader) read(chunk api.DataChunk) arrow.RecordBatch {
	if r.schema == nil {
		r.schema = arrow.NewSchema(r.fields, nil)
	}
	rows := int(api.DataChunkGetSize(chunk))
	arrays := make([]arrow.Array, len(r.fields))
	for i, field := range r.fields {
		arrays[i] = r.columns[i].read(api.DataChunkGetVector(chunk, r.first+api.IdxT(i)), field.Type, rows)
	}
	return array.NewRecordBatch(r.schema, arrays, int64(rows))
}

func (c *columnBuffers) read(vector api.Vector, arrowType arrow.DataType, rows int) arrow.Array {
	var valid, values []byte
	nulls := 0
	if mask := api.VectorGetValidity(vector); mask != nil {
		valid = unsafe.Slice((*byte)(mask), (rows+7)/8)
		if nulls = rows - bitutil.CountSetBits(valid, 0, rows); nulls == 0 {
			valid = nil
		}
	}
	data := api.VectorGetData(vector)
	switch arrowType.ID() {
	case arrow.BOOL:
		values = c.packBits(unsafe.Slice((*byte)(data), rows))
	case arrow.STRING_VIEW:
		c.viewStrings(unsafe.Slice((*duckString)(data), rows), valid)
		values = c.values
	default:
		values = unsafe.Slice((*byte)(data), rows*arrowType.(arrow.FixedWidthDataType).Bytes())
	}
	now := layout{[...]*byte{unsafe.SliceData(valid), unsafe.SliceData(values), unsafe.SliceData(c.text)}, rows, nulls, len(c.text)}
	if c.array == nil || now != c.layout {
		buffers := []*memory.Buffer{nil, memory.NewBufferBytes(values)}
		if nulls > 0 {
			buffers[0] = memory.NewBufferBytes(valid)
		}
		if arrowType.ID() == arrow.STRING_VIEW {
			buffers = append(buffers, memory.NewBufferBytes(c.text))
		}
		c.array, c.layout = array.MakeFromData(array.NewData(arrowType, rows, buffers, nil, nulls, 0)), now
	}
	return c.array
}

// packBits turns a byte for each value into a bit for each.
func (c *columnBuffers) packBits(values []byte) []byte {
	const lowBits, gather = 0x0101010101010101, 0x0102040810204080
	packed := c.values[:0]
	for len(values) > 0 {
		if len(values) < 8 {
			values = append(values[:len(values):len(values)], make([]byte, 8-len(values))...)
		}
		packed = append(packed, byte(binary.LittleEndian.Uint64(values)&lowBits*gather>>56))
		values = values[8:]
	}
	c.values = packed
	return packed
}

// duckString is duckdb_string_t. Up to 12 bytes follow the length in place, as in an Arrow string
// view. A longer string has its first 4 there and then a pointer, where Arrow has a buffer and an offset.
type duckString struct {
	length uint32
	prefix [4]byte
	rest   uint64
}

const maxInlineString = 12

func (c *columnBuffers) viewStrings(strings []duckString, valid []byte) {
	c.values = append(c.values[:0], arrow.GetBytes(unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(strings))), 2*len(strings)))...)
	views := unsafe.Slice((*duckString)(unsafe.Pointer(unsafe.SliceData(c.values))), len(strings))
	text := c.text[:0]
	for i := range views {
		if valid != nil && bitutil.BitIsNotSet(valid, i) {
			views[i] = duckString{}
		} else if views[i].length > maxInlineString {
			start := *(**byte)(unsafe.Pointer(&strings[i].rest))
			views[i].rest = uint64(len(text)) << 32
			text = append(text, unsafe.Slice(start, views[i].length)...)
		}
	}
	c.text = text
}
