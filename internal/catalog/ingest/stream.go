package ingest

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/noctua-metrics/noctua/internal/jsonfault"
)

// Limits on what is read, after any gzip, set above real use.
const (
	maxFileBytes  = 16 << 30
	maxEntryBytes = 32 << 20
)

// ErrTooLarge marks input that is past a limit.
var ErrTooLarge = errors.New("which is the limit")

// stream is one file or request as text. It counts lines, and stops at a limit or when its context ends.
type stream struct {
	ctx   context.Context
	label string
	text  io.Reader

	limit, read, entryStart int64
	lines                   int
}

func newStream(ctx context.Context, label string, raw io.Reader, limit int64) (*stream, error) {
	buffered := bufio.NewReaderSize(raw, 64<<10)
	if raw = buffered; hasPrefix(buffered, "\x1f\x8b") {
		var err error
		if raw, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("%s: it cannot be unzipped: %w", label, err)
		}
	}
	return &stream{ctx: ctx, label: label, text: transform.NewReader(raw, unicode.BOMOverride(transform.Nop)), limit: limit}, nil
}

func hasPrefix(r *bufio.Reader, prefix string) bool {
	start, _ := r.Peek(len(prefix)) // reading meets the same fault
	return string(start) == prefix
}

func (s *stream) Read(p []byte) (int, error) {
	switch {
	case s.ctx.Err() != nil:
		return 0, s.ctx.Err()
	case s.read > s.limit:
		return 0, fmt.Errorf("it holds more than %d MB, %w; split it", s.limit>>20, ErrTooLarge)
	case s.read-s.entryStart > maxEntryBytes:
		return 0, fmt.Errorf("one entry takes more than %d MB, %w", maxEntryBytes>>20, ErrTooLarge)
	}
	n, err := s.text.Read(p)
	s.read, s.lines = s.read+int64(n), s.lines+bytes.Count(p[:n], []byte("\n"))
	return n, err
}

const betweenValues = " \t\r\n:,"

// jsonStream holds one entry of a document in memory at a time.
type jsonStream struct {
	*stream
	decoder *json.Decoder
}

func (s *stream) json() jsonStream { return jsonStream{s, json.NewDecoder(s)} }

// fault gives an error the place where reading stands.
func (j jsonStream) fault(err error) error {
	if _, isPlaced := errors.AsType[*Fault](err); err == nil || isPlaced || j.ctx.Err() != nil {
		return err
	}
	ahead, _ := io.ReadAll(j.decoder.Buffered()) // it is in memory
	if jsonfault.IsCutShort(err) {
		ahead, err = nil, errors.New("it ends too soon; it may be cut short or still being written, so export it again")
	} else if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		// The decoder stands before the entry, and its own offset counts from no fixed place.
		ahead = bytes.TrimLeft(ahead, betweenValues)
		if again, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(ahead, new(struct{}))); ok && again.Error() == err.Error() {
			ahead = ahead[max(again.Offset-1, 0):]
		}
		err = fmt.Errorf("this is not valid JSON: %w", err)
	}
	return &Fault{fmt.Sprintf("%s:%d", j.label, 1+j.lines-bytes.Count(ahead, []byte("\n"))), err}
}

// decode reads the next entry.
func (j jsonStream) decode(into any) error {
	j.entryStart = j.read
	err := j.decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if err = jsonfault.Mismatch(mismatch); mismatch.Field != "" {
			err = fmt.Errorf("in the entry that ends here, `%s`: %w", mismatch.Field, err)
		}
	}
	return j.fault(err)
}

// within calls each for every member of the object, or item of the list, that comes next. A null has none.
func (j jsonStream) within(opener json.Delim, each func(key string) error) error {
	j.entryStart = j.read
	switch token, err := j.decoder.Token(); {
	case err != nil || token == nil:
		return j.fault(err)
	case token != opener:
		return j.fault(fmt.Errorf("expected %v, and found %.40v", opener, token))
	}
	for j.decoder.More() {
		var key json.Token
		var err error
		if opener == '{' {
			key, err = j.decoder.Token()
		}
		if name, _ := key.(string); err == nil {
			err = each(name)
		}
		if err != nil {
			return j.fault(err)
		}
	}
	_, err := j.decoder.Token()
	return j.fault(err)
}

// peek returns the first byte of the next value, or 0 at the end.
func (j jsonStream) peek() byte {
	j.decoder.More() // which fills the buffer
	ahead, _ := j.decoder.Buffered().(io.ByteReader)
	for {
		next, err := ahead.ReadByte()
		if err != nil || !bytes.ContainsRune([]byte(betweenValues), rune(next)) {
			return next
		}
	}
}

// skip passes over a value, which may be larger than an entry if its own entries are not.
func (j jsonStream) skip() error {
	one := func(string) error { return j.decode(new(skippedValue)) }
	if next := j.peek(); next == '{' || next == '[' {
		return j.within(json.Delim(next), one)
	}
	return one("")
}

type skippedValue struct{}

func (*skippedValue) UnmarshalJSON([]byte) error { return nil }

// entries calls each for every item of a list, or for every value of a file of JSON lines.
func (j jsonStream) entries(each func() error) error {
	for j.decoder.More() {
		var err error
		if j.peek() == '[' {
			err = j.within('[', func(string) error { return each() })
		} else {
			err = j.fault(each())
		}
		if err != nil {
			return err
		}
	}
	return j.end()
}

// end refuses whatever is left. It also meets a gzip stream's checksum.
func (j jsonStream) end() error {
	_, err := j.decoder.Token()
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err == nil:
		err = errors.New("it goes on after the end of its JSON")
	}
	return j.fault(err)
}

// Fault is what is wrong with an import, and where.
type Fault struct {
	Place string
	Err   error
}

func (f *Fault) Error() string { return f.Place + ": " + f.Err.Error() }
func (f *Fault) Unwrap() error { return f.Err }

// object reads the next entry, which is another tool's: a field that is unknown or of another type is passed over.
func (j jsonStream) object() (gjson.Result, error) {
	var raw json.RawMessage
	if err := j.decode(&raw); err != nil {
		return gjson.Result{}, err
	}
	entry := gjson.Parse(string(raw))
	if !entry.IsObject() {
		return entry, j.fault(fmt.Errorf("expected an object, and found %.40s", raw))
	}
	return entry, nil
}
