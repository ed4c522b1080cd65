package textfile

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/klauspost/compress/s2"
)

const (
	groupRows = 122_880 // DuckDB's own
	// A row group is held in memory, so wide tables and long texts get shorter ones.
	groupBytes = 64 << 20
	pageBytes  = 256 << 10
)

// quickSnappy writes the same format as the library's own codec, in half the time and a little more room.
type quickSnappy struct{ compress.Codec }

func (quickSnappy) Encode(dst, src []byte) []byte             { return s2.EncodeSnappy(dst, src) }
func (quickSnappy) EncodeLevel(dst, src []byte, _ int) []byte { return s2.EncodeSnappy(dst, src) }

func init() {
	own, _ := compress.GetCodec(compress.Codecs.Snappy) // it is built in
	compress.RegisterCodec(compress.Codecs.Snappy, quickSnappy{own})
}

// field is one reading of a column, as the Parquet holds it.
type field struct {
	name   string
	column int
	encoder
}

// encoder writes cells as one Parquet type.
type encoder struct {
	physical   parquet.Type
	logical    schema.LogicalType
	dictionary bool
	statistics bool
	// dense values are numbers that seldom repeat, which take long to compress and hardly shrink.
	dense bool
	write func(file.ColumnChunkWriter, []cell) error
}

// appender adds a cell's text to dst, and reports false for a null. It is never given a blank cell.
type appender func(dst []byte, c cell) ([]byte, bool)

type batchWriter[T any] interface {
	WriteBatch(values []T, definitions, repetitions []int16) (int64, error)
}

// writeEach returns a write function for an optional field. Read reports false for a null.
func writeEach[T any](read func(cell) (T, bool)) func(file.ColumnChunkWriter, []cell) error {
	var values []T
	var present []int16
	return func(w file.ColumnChunkWriter, cells []cell) error {
		values, present = slices.Grow(values[:0], len(cells)), slices.Grow(present[:0], len(cells))[:len(cells)]
		clear(present)
		for i, c := range cells {
			if c.text == "" {
				continue
			}
			if value, ok := read(c); ok {
				values, present[i] = append(values, value), 1
			}
		}
		_, err := w.(batchWriter[T]).WriteBatch(values, present, nil)
		return err
	}
}

func booleanEncoder(read func(cell) (bool, bool)) encoder {
	return encoder{physical: parquet.Types.Boolean, logical: schema.NoLogicalType{}, write: writeEach(read)}
}

func numberEncoder(read func(cell) (float64, bool)) encoder {
	return encoder{physical: parquet.Types.Double, logical: schema.NoLogicalType{}, write: writeEach(read)}
}

func integerEncoder(read func(cell) (int64, bool)) encoder {
	return encoder{physical: parquet.Types.Int64, logical: schema.NoLogicalType{}, statistics: true, write: writeEach(read)}
}

func dateEncoder(read func(cell) (int32, bool)) encoder {
	return encoder{physical: parquet.Types.Int32, logical: schema.DateLogicalType{}, statistics: true, write: writeEach(read)}
}

func timestampEncoder(read func(cell) (int64, bool), utc bool) encoder {
	e := integerEncoder(read)
	e.logical = schema.NewTimestampLogicalType(utc, schema.TimeUnitMicros)
	return e
}

func textEncoder(appendText appender, dictionary bool) encoder {
	var texts []byte
	write := writeEach(func(c cell) (parquet.ByteArray, bool) {
		start := len(texts)
		grown, ok := appendText(texts, c)
		if cap(grown) == cap(texts) {
			texts = texts[:len(grown)] // storing no pointer spares the collector's write barrier
		} else {
			texts = grown
		}
		return texts[start:], ok
	})
	return encoder{
		physical: parquet.Types.ByteArray, logical: schema.StringLogicalType{}, dictionary: dictionary,
		write: func(w file.ColumnChunkWriter, cells []cell) error {
			texts = texts[:0]
			return write(w, cells)
		},
	}
}

// parquetWriter is the second pass.
type parquetWriter struct {
	file   *file.Writer
	fields []field
	rows   int64

	group                 file.BufferedRowGroupWriter
	groupRows, groupBytes int
}

func newParquetWriter(w io.Writer, fields []field) (*parquetWriter, error) {
	nodes := schema.FieldList{
		schema.NewInt32Node(FileField, parquet.Repetitions.Required, -1),
		schema.NewInt64Node(LineField, parquet.Repetitions.Required, -1),
	}
	properties := []parquet.WriterProperty{
		parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDataPageSize(pageBytes),
		parquet.WithDictionaryDefault(false), parquet.WithStats(false),
		parquet.WithEncodingFor(FileField, parquet.Encodings.DeltaBinaryPacked),
		parquet.WithEncodingFor(LineField, parquet.Encodings.DeltaBinaryPacked),
	}
	for _, f := range fields {
		node, err := schema.NewPrimitiveNodeLogical(f.name, parquet.Repetitions.Optional, f.logical, f.physical, -1, -1)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node)
		properties = append(properties, parquet.WithDictionaryFor(f.name, f.dictionary), parquet.WithStatsFor(f.name, f.statistics))
		if f.dense {
			properties = append(properties, parquet.WithCompressionFor(f.name, compress.Codecs.Uncompressed))
		}
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1)
	if err != nil {
		return nil, err
	}
	sink := struct{ io.Writer }{w} // hides any Close, which the Parquet writer would call
	writer, err := file.NewParquetWriterWithError(sink, root, file.WithWriterProps(parquet.NewWriterProperties(properties...)))
	return &parquetWriter{file: writer, fields: fields}, writeError(err)
}

func (p *parquetWriter) write(b *batch) error {
	if p.group == nil || p.groupRows >= groupRows || p.groupBytes >= groupBytes {
		group, err := p.file.AppendBufferedRowGroupChecked()
		if err != nil {
			return writeError(err)
		}
		p.group, p.groupRows, p.groupBytes = group, 0, 0
	}
	p.rows += int64(len(b.lines))
	p.groupRows += len(b.lines)
	p.groupBytes += b.bytes + 4*len(b.lines)*len(p.fields)

	errs := make([]error, 2+len(p.fields))
	inParallel(len(errs), func(i int) { errs[i] = p.writeField(i, b) })
	return writeError(errors.Join(errs...))
}

func (p *parquetWriter) writeField(index int, b *batch) error {
	w, err := p.group.Column(index)
	switch {
	case err != nil:
	case index == 0:
		_, err = w.(batchWriter[int32]).WriteBatch(slices.Repeat([]int32{b.in.index}, len(b.lines)), nil, nil)
	case index == 1:
		_, err = w.(batchWriter[int64]).WriteBatch(b.lines, nil, nil)
	default:
		f := p.fields[index-2]
		err = f.write(w, b.column(f.column))
	}
	return err
}

func (p *parquetWriter) close() error { return writeError(p.file.Close()) }

func writeError(err error) error {
	if err != nil {
		return fmt.Errorf("writing the converted table: %w", err)
	}
	return nil
}
