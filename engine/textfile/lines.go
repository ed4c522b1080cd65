package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxRecordBytes = 32 << 20
	chunkBytes     = 64 << 10
	codeFence      = "```"
)

var errLongRecord = fmt.Errorf("the row is longer than the limit of %d MB; check that the file has a row on each line and that its quotes are closed", maxRecordBytes>>20)

// lineReader yields decoded lines. They are slices of larger chunks, so a line costs no allocation.
type lineReader struct {
	in       *input
	chunks   *bufio.Scanner
	encoding string
	rest     string // whole lines, each ending in \n
	number   int64  // of the last line returned
	unended  bool   // the last \n of rest is not the file's own
}

func newLineReader(in *input, source io.Reader, encodingName string) (*lineReader, error) {
	lines := &lineReader{in: in, encoding: "utf-8"}
	// UTF-8 passes through untouched, so that invalid bytes can be told from a real U+FFFD.
	var decoder transform.Transformer = transform.Nop
	if encodingName != "" {
		declared, err := htmlindex.Get(encodingName)
		if err != nil {
			return nil, fmt.Errorf("%s: unknown `encoding` %q; use a name such as utf-8, utf-16le, windows-1252 or shift_jis", in.Label, encodingName)
		}
		if declared != unicode.UTF8 {
			decoder, lines.encoding = declared.NewDecoder(), encodingName
		}
	}
	source = bufio.NewReaderSize(source, chunkBytes/4)
	if _, gzipped := endingOf(in.Path); gzipped && in.size > 0 {
		var err error
		if source, err = gzip.NewReader(source); err != nil {
			return nil, lines.readError(err)
		}
	}
	lines.chunks = bufio.NewScanner(transform.NewReader(source, unicode.BOMOverride(decoder)))
	lines.chunks.Buffer(make([]byte, 2*chunkBytes), maxRecordBytes)
	lines.chunks.Split(wholeLines())
	return lines, nil
}

// wholeLines splits text into chunks that end where a line does.
func wholeLines() bufio.SplitFunc {
	searched := 0 // a very long line is searched once, not once for each read
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		if len(data) < chunkBytes {
			return 0, nil, nil
		}
		// The last byte is left out: it may be the first half of a CRLF.
		fresh := data[searched : len(data)-1]
		end := bytes.LastIndexByte(fresh, '\n')
		if end < 0 {
			end = bytes.LastIndexByte(fresh, '\r')
		}
		if end < 0 {
			searched = len(data) - 1
			return 0, nil, nil
		}
		if end += searched + 1; data[end-1] == '\r' && data[end] == '\n' {
			end++
		}
		searched = 0
		return end, data[:end], nil
	}
}

// next returns a line with its \n, and io.EOF after the last.
func (l *lineReader) next() (string, error) {
	if l.rest == "" {
		if err := l.fill(); err != nil {
			return "", err
		}
	}
	end := strings.IndexByte(l.rest, '\n') + 1
	line := l.rest[:end]
	l.rest = l.rest[end:]
	l.number++
	return line, nil
}

// preview returns a reader of the next few hundred lines, and leaves them unread.
func (l *lineReader) preview() (lineReader, error) {
	const enoughLines, enoughBytes = 200, 1 << 20
	for strings.Count(l.rest, "\n") < enoughLines && len(l.rest) < enoughBytes {
		if err := l.fill(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return lineReader{}, err
		}
	}
	return lineReader{in: l.in, rest: l.rest, number: l.number}, nil
}

func (l *lineReader) fill() error {
	if l.chunks == nil {
		return io.EOF
	}
	more := l.chunks.Scan()
	if err := l.chunks.Err(); err != nil {
		return l.readError(err)
	}
	if !more {
		return io.EOF
	}
	chunk := l.chunks.Text()
	if strings.Contains(chunk, "\r") {
		// A program that writes CRLF to a file in Windows' text mode ends lines in CR CR LF.
		for _, ending := range []string{"\r\r\n", "\r\n", "\r"} {
			chunk = strings.ReplaceAll(chunk, ending, "\n")
		}
	}
	if !strings.HasSuffix(chunk, "\n") && IsLog(l.in.Path) {
		chunk = l.withoutTornLine(chunk)
	}
	if l.unended = !strings.HasSuffix(chunk, "\n"); l.unended {
		chunk += "\n"
	}
	if !l.decoded(chunk) {
		number := l.nextUnfilled()
		for line := range strings.Lines(chunk) {
			if !l.decoded(line) {
				break
			}
			number++
		}
		return l.in.errorf(number, "the text is not valid %s; set `encoding` to the one the file was saved in, such as windows-1252, or save it as UTF-8", l.encoding)
	}
	l.rest += chunk
	return nil
}

func (l *lineReader) nextUnfilled() int64 { return l.number + int64(strings.Count(l.rest, "\n")) + 1 }

// decoded reports whether all of text was valid. Decoders put U+FFFD in place of what was not.
func (l *lineReader) decoded(text string) bool {
	return utf8.ValidString(text) && (l.encoding == "utf-8" || !strings.Contains(text, "\ufffd"))
}

func (l *lineReader) readError(err error) error {
	if errors.Is(err, bufio.ErrTooLong) {
		return l.in.errorf(l.nextUnfilled(), "%w", errLongRecord)
	}
	if _, gzipped := endingOf(l.in.Path); gzipped {
		return fmt.Errorf("%s is cut short or is not gzip (%w); copy or export it again", l.in.Label, err)
	}
	return l.in.fileError(err)
}

// isFence reports whether a line opens or closes a Markdown code block.
func isFence(line string) bool {
	return strings.HasPrefix(line, codeFence) && !strings.ContainsAny(line, ",;\t|")
}
