package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/tidwall/gjson"
	"github.com/xuri/excelize/v2"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// figures are the rows of plain SQL. Its columns of text come first, and say which row of an answer has the numbers.
type figures struct {
	labels, numbers []string
	rows            map[string][]float64
}

// reader fails unless an answer holds all the figures. It may hold more, such as rows of zeros.
type reader func(answer []byte, want figures) error

func parseFigures(text []byte) (figures, error) {
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	if err != nil || len(records) < 2 {
		return figures{}, errors.Join(errors.New("the SQL gave no rows"), err)
	}
	labels := slices.IndexFunc(records[1], func(field string) bool {
		_, err := strconv.ParseFloat(field, 64)
		return err == nil
	})
	f := figures{records[0][:labels], records[0][labels:], map[string][]float64{}}
	for _, record := range records[1:] {
		key := strings.Join(record[:labels], "|")
		for _, field := range record[labels:] {
			number, err := strconv.ParseFloat(field, 64)
			if err != nil {
				return f, fmt.Errorf("the SQL's row %s: %w", key, err)
			}
			f.rows[key] = append(f.rows[key], number)
		}
	}
	return f, nil
}

// tick checks a row of an answer, and takes it off the list.
func (f figures) tick(field func(column string) string) error {
	labels := make([]string, len(f.labels))
	for i, column := range f.labels {
		labels[i] = strings.TrimSuffix(field(column), " 00:00:00")
	}
	key := strings.Join(labels, "|")
	for i, want := range f.rows[key] {
		if got, err := strconv.ParseFloat(field(f.numbers[i]), 64); err != nil || !agrees(got, want) {
			return fmt.Errorf("%s in %s: Noctua has %q, SQL %v", f.numbers[i], key, field(f.numbers[i]), want)
		}
	}
	delete(f.rows, key)
	return nil
}

func (f figures) allTicked() error {
	for key := range f.rows {
		return fmt.Errorf("the answer lacks %d rows, such as %q", len(f.rows), key)
	}
	return nil
}

// inJSON reads the list at a gjson path. A column's name is a path too.
func inJSON(list string) reader {
	return func(answer []byte, want figures) (err error) {
		gjson.GetBytes(answer, list).ForEach(func(_, row gjson.Result) bool {
			err = want.tick(func(column string) string { return row.Get(column).String() })
			return err == nil
		})
		if err != nil {
			return err
		}
		return want.allTicked()
	}
}

func inCSV(answer []byte, want figures) error {
	records := csv.NewReader(bytes.NewReader(answer))
	records.FieldsPerRecord = -1
	header, err := records.Read()
	for err == nil {
		var record []string
		if record, err = records.Read(); err == nil {
			err = want.tick(func(column string) string {
				if at := slices.Index(header, column); at >= 0 && at < len(record) {
					return record[at]
				}
				return ""
			})
		}
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	return want.allTicked()
}

func asCSV(records [][]string) []byte {
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(records) // a buffer takes all
	return text.Bytes()
}

func inWorkbook(answer []byte, want figures) error {
	book, err := excelize.OpenReader(bytes.NewReader(answer))
	if err != nil {
		return err
	}
	rows, err := book.GetRows("Data", excelize.Options{RawCellValue: true})
	return errors.Join(err, book.Close(), inCSV(asCSV(rows), want))
}

func inArrow(answer []byte, want figures) error {
	stream, err := ipc.NewReader(bytes.NewReader(answer))
	if err != nil {
		return err
	}
	defer stream.Release()
	for stream.Next() {
		for _, row := range rowsOf(stream.RecordBatch()) {
			if err := want.tick(func(column string) string { return fmt.Sprint(row[column]) }); err != nil {
				return err
			}
		}
	}
	return errors.Join(stream.Err(), want.allTicked())
}

var wholeNumber = regexp.MustCompile(`\d[\d,]*`)

// inText is for pages and drawn tables, which must show each figure somewhere, rounded to a whole number.
func inText(answer []byte, want figures) error {
	shown := map[string]bool{}
	for _, number := range wholeNumber.FindAll(answer, -1) {
		shown[string(bytes.TrimSuffix(number, []byte(",")))] = true
	}
	for key, numbers := range want.rows {
		for i, number := range numbers {
			if text := grid.Integer.Apply(number); !shown[text] {
				return fmt.Errorf("%s in %s: %s is not shown", want.numbers[i], key, text)
			}
		}
	}
	return nil
}
