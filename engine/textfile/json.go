package textfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/noctua-metrics/noctua/internal/jsonfault"
)

const maxNesting = 32

// jsonReader turns objects into rows. encoding/json finds and checks each object; walking the
// checked text then keeps its keys' order and its numbers' digits.
type jsonReader struct {
	in      *input
	lines   *lineReader
	out     *batcher
	columns map[jsonKey]int // so that a key seen before costs one look-up

	unread  string // what the decoder has yet to take of the current line
	bytes   int    // given to it for the current object
	failure error  // of the lines
	hasList bool   // some value is a list of objects
}

type jsonKey struct{ prefix, quoted string }

func readJSON(in *input, lines *lineReader, out *batcher) error {
	in.usesPoint = true
	j := &jsonReader{in: in, lines: lines, out: out, columns: map[jsonKey]int{}}
	if err := j.addPlainLines(); err != nil {
		return err
	}
	decoder := json.NewDecoder(j)
	if !decoder.More() && j.failure == nil && j.bytes == 0 && in.rows == 0 {
		if IsLog(in.Path) {
			return out.columns.addLogColumns()
		}
		return in.emptyError()
	}
	var first [1]byte
	_, _ = decoder.Buffered().Read(first[:]) // fill leaves out a line's first spaces
	inArray := first[0] == '[' && in.rows == 0
	if inArray {
		_, _ = decoder.Token() // the bracket just seen
	}
	var raw json.RawMessage
	for decoder.More() {
		j.bytes = 0
		line := lines.number
		if err := decoder.Decode(&raw); err != nil {
			return j.explain(line, err)
		}
		if inArray {
			// More stopped at the comma, which may be on the line before.
			line = lines.number - int64(strings.Count(string(raw), "\n"))
		}
		if err := j.addRow(line, string(raw)); err != nil {
			return err
		}
	}
	if inArray {
		if _, err := decoder.Token(); err != nil {
			return j.explain(lines.number, err)
		}
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return j.explain(lines.number, err)
	}
	if ending, _ := endingOf(in.Path); ending == ".json" && !inArray && in.rows == 1 && j.hasList {
		return fmt.Errorf("%s is one object with a list inside it; save that list alone, or one object on each line", in.Label)
	}
	return nil
}

// addPlainLines reads for as long as each line is one object, which gjson checks several times faster than the
// decoder. That takes over at the first line that is anything else, and so words every error.
func (j *jsonReader) addPlainLines() error {
	const longest = 64 << 10 // gjson recurses without a limit
	for j.fill() == nil && j.unread[0] == '{' && len(j.unread) < longest && gjson.Valid(j.unread) {
		if err := j.addRow(j.lines.number, j.unread); err != nil {
			return err
		}
		j.unread, j.bytes = "", 0
	}
	return nil
}

func (j *jsonReader) explain(line int64, err error) error {
	switch {
	case j.failure != nil:
		return j.failure
	case err == nil:
		return j.in.errorf(line, "there is more after the array's end; write one object on each line")
	case jsonfault.IsCutShort(err):
		return j.in.errorf(line, "the JSON stops before its end; export the file again, as it was cut short")
	case errors.Is(err, errLongRecord):
		return j.in.errorf(line, "%w", err)
	}
	return j.in.errorf(line, "this is not valid JSON (%w); write one object on each line, with null for NaN or Infinity", err)
}

// Read feeds the decoder one line at a time, so that the lines' count says where it is.
func (j *jsonReader) Read(p []byte) (int, error) {
	if err := j.fill(); err != nil {
		return 0, err
	}
	n := copy(p, j.unread)
	j.unread = j.unread[n:]
	return n, nil
}

// fill leaves something unread, unless it fails.
func (j *jsonReader) fill() error {
	for j.unread == "" {
		if j.failure != nil {
			return j.failure
		}
		line, err := j.lines.next()
		if errors.Is(err, io.EOF) {
			return err
		}
		if j.failure = err; j.lines.unended && j.lines.rest == "" { // so that the decoder sees where a file was cut
			line = strings.TrimSuffix(line, "\n")
		}
		if j.unread = strings.TrimLeftFunc(line, isPadding); isFence(line) {
			j.unread = ""
		}
		if j.unread == "" && j.bytes > 0 {
			j.unread = "\n"
		}
		j.bytes += len(j.unread)
	}
	if j.bytes > maxRecordBytes {
		return errLongRecord
	}
	return nil
}

func (j *jsonReader) addRow(line int64, object string) error {
	if object[0] != '{' {
		return j.in.errorf(line, "%s is not an object; write each row as {\"name\": value, …}", quote(object))
	}
	j.out.startRow(line)
	if err := j.addMembers(object, "", 1); err != nil {
		return j.in.errorf(line, "%w", err)
	}
	return j.out.endRow()
}

// addMembers flattens an object: {"a": {"b": 1}} sets the column a_b.
func (j *jsonReader) addMembers(object, prefix string, depth int) error {
	if depth > maxNesting {
		return fmt.Errorf("objects are nested deeper than the limit of %d; flatten them", maxNesting)
	}
	for rest := skipPunctuation(object[1:]); rest[0] != '}'; {
		var key, value string
		key, rest = cutValue(rest)
		value, rest = cutValue(rest)
		if value[0] == '{' {
			if err := j.addMembers(value, prefix+keyName(key)+"_", depth+1); err != nil {
				return err
			}
			continue
		}
		column, ok := j.columns[jsonKey{prefix, key}]
		if !ok {
			var err error
			if column, err = j.out.columns.index(prefix + keyName(key)); err != nil {
				return err
			}
			j.columns[jsonKey{prefix, strings.Clone(key)}] = column
		}
		j.out.set(column, j.cellOf(value))
	}
	return nil
}

func keyName(quoted string) string { return columnName(textCell(unquote(quoted)).text) }

func (j *jsonReader) cellOf(value string) cell {
	switch value[0] {
	case 'n':
		return cell{}
	case '"':
		return textCell(unquote(value))
	case '[':
		j.hasList = j.hasList || skipPunctuation(value[1:])[0] == '{'
		return textCell(value)
	case 't', 'f':
		return cell{text: value}
	}
	return storedNumber(value, jsonNumber)
}

func unquote(quoted string) string {
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(quoted), &text) // the decoder has checked it
	return text
}

func skipPunctuation(text string) string {
	for text[0] <= ' ' || text[0] == ',' || text[0] == ':' {
		text = text[1:]
	}
	return text
}

// cutValue splits the first key or value off the inside of a valid object.
func cutValue(text string) (value, rest string) {
	end := 0
	for depth := 0; ; {
		switch text[end] {
		case '"':
			for end++; text[end] != '"'; end++ {
				if text[end] == '\\' {
					end++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
		end++
		if next := text[end]; depth == 0 && (next <= ' ' || next == ',' || next == ':' || next == '}') {
			return text[:end], skipPunctuation(text[end:])
		}
	}
}
