package sqlport

import (
	"cmp"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// formats say which values are text and which binary: none for all text, one for all, or one for each.
type formats []int16

func (f formats) fit(values int) bool {
	return (len(f) <= 1 || len(f) == values) && !slices.ContainsFunc(f, func(code int16) bool { return code != pgtype.TextFormatCode && code != pgtype.BinaryFormatCode })
}

func (f formats) of(i int) int16 {
	if len(f) == 0 {
		return pgtype.TextFormatCode
	}
	return f[min(i, len(f)-1)]
}

// decode reads a parameter. A binary one goes by way of its text, so that both forms mean the same.
func (c *session) decode(t pgsql.Type, format int16, raw []byte) (any, error) {
	if raw == nil {
		return nil, nil
	}
	if format == pgtype.BinaryFormatCode {
		var err error
		if raw, err = c.recode(t, raw, pgtype.BinaryFormatCode, pgtype.TextFormatCode); err != nil {
			return nil, pgsql.Errorf(pgsql.BadBinary, "this is not the binary form of type %d; send it as text", uint32(t))
		}
	}
	if err := pgsql.CheckText(string(raw)); err != nil {
		return nil, err
	}
	return pgsql.ParseText(t, string(raw), c.settings.zone())
}

func (c *session) recode(t pgsql.Type, raw []byte, from, to int16) ([]byte, error) {
	known, ok := c.types.TypeForOID(uint32(t))
	if !ok {
		return nil, pgsql.Errorf(pgsql.NotSupported, "type %d has no binary form here; ask for text", uint32(t))
	}
	value, err := known.Codec.DecodeValue(c.types, uint32(t), from, raw)
	if err != nil {
		return nil, err
	}
	return c.types.Encode(uint32(t), to, value, []byte{})
}

var typeSizes = map[pgsql.Type]int16{pgsql.Bool: 1, pgsql.Int4: 4, pgsql.Int8: 8, pgsql.Float: 8, pgsql.Date: 4, pgsql.Timestamp: 8, pgsql.Interval: 16}

func (c *session) sendColumns(p *portal) {
	description := &pgproto3.RowDescription{}
	for i, column := range p.columns {
		description.Fields = append(description.Fields, pgproto3.FieldDescription{
			Name: []byte(column.Name), DataTypeOID: uint32(column.Type), DataTypeSize: cmp.Or(typeSizes[column.Type], -1), TypeModifier: -1, Format: p.formats.of(i),
		})
	}
	c.wire.Send(description)
	c.sent(64 * len(p.columns))
}

// encoder sends a portal's rows through buffers that each row reuses.
type encoder struct {
	session *session
	portal  *portal
	buffers [][]byte
	message pgproto3.DataRow
}

func (c *session) newEncoder(p *portal) *encoder {
	e := &encoder{session: c, portal: p, buffers: make([][]byte, len(p.columns)), message: pgproto3.DataRow{Values: make([][]byte, len(p.columns))}}
	for i := range e.buffers {
		e.buffers[i] = []byte{} // nil would be null
	}
	return e
}

func (e *encoder) send(row []any) (err error) {
	size := 8
	for i, column := range e.portal.columns {
		if e.message.Values[i], size = nil, size+4; row[i] == nil {
			continue
		}
		if e.buffers[i], err = e.encode(e.buffers[i][:0], column.Type, e.portal.formats.of(i), row[i]); err != nil {
			return err
		}
		e.message.Values[i], size = e.buffers[i], size+len(e.buffers[i])
	}
	e.session.wire.Send(&e.message)
	e.session.sent(size)
	return nil
}

func (e *encoder) encode(buffer []byte, t pgsql.Type, format int16, value any) ([]byte, error) {
	text, isText := value.(string)
	switch {
	case format == pgtype.TextFormatCode, isText && t == pgsql.Text:
		return pgsql.AppendText(buffer, t, value), nil
	case isText:
		return e.session.recode(t, []byte(text), pgtype.TextFormatCode, format)
	}
	return e.session.types.Encode(uint32(t), format, value, buffer)
}
