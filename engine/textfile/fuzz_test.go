package textfile

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/language"
	"golang.org/x/text/message"
	"golang.org/x/text/unicode/norm"
)

// An amount, grouped as a locale's own data say, is the nearest float to its exact value.
func FuzzWrittenNumbers(f *testing.F) {
	locales := []string{"en-US", "de-DE", "fr-FR", "de-CH", "en-IN", "pt-BR", "sv-SE"}
	dresses := []struct {
		form  string
		scale int64
	}{{"%s", 1}, {"-%s", -1}, {"($%s)", -1}, {"%s €", 1}, {"−%s\u00a0%%", -100}, {"R$ %s-", -1}, {"+%s%%", 100}}
	for i := range uint8(len(locales) * len(dresses)) {
		f.Add(uint64(i)*uint64(i)*7919, uint32(i)*1001, i%5, i/7, i%7)
	}
	f.Fuzz(func(t *testing.T, whole uint64, fraction uint32, decimals, locale, dress uint8) {
		printer, d := message.NewPrinter(language.MustParse(locales[int(locale)%len(locales)])), dresses[int(dress)%len(dresses)]
		m, digits := point, fmt.Sprintf("%010d", fraction)[10-decimals%11:]
		if printer.Sprint(0.5) == "0,5" {
			m = comma
		}
		text := fmt.Sprintf(d.form, strings.TrimSuffix(printer.Sprint(whole)+string(m.char())+digits, string(m.char())))
		exact, _ := new(big.Rat).SetString(fmt.Sprintf("%d.%s0", whole, digits))
		want, _ := exact.Quo(exact, big.NewRat(d.scale, 1)).Float64()
		if got, _, ok := parseNumber(cell{text: text}, m); !ok || got != want {
			t.Errorf("%q is read as %v (%t), want %v", text, got, ok, want)
		}
	})
}

// A table that a library wrote comes back whole, whatever its text holds.
func FuzzWrittenTables(f *testing.F) {
	for form, texts := range []string{"Paris¦Rome", "a,b¦c;d¦\"e\"", "two\nlines¦ e\u0301 ", "Total¦¦NA", "note¦# x", "a|b|c¦a\tb", "```¦---", "x\\¦5\" nail"} {
		f.Add(texts, uint8(form*9))
	}
	f.Fuzz(func(t *testing.T, texts string, form uint8) {
		if !utf8.ValidString(texts) || strings.ContainsAny(texts, "\r\x00") { // line ends are made alike, and no text has NUL
			return
		}
		rows, amounts, notes := [][]string{{"note", "day", "amount"}}, []string{}, []string{}
		for i, text := range strings.Split(texts+"¦plain", "¦") {
			amount := strconv.Itoa(100_000 - i) // which is no sum of others
			rows, amounts = append(rows, []string{text, fmt.Sprintf("2024-01-%02d", 1+i%28), amount}), append(amounts, amount)
			if text = norm.NFC.String(trim(text)); text == "" {
				text = "∅"
			}
			notes = append(notes, text)
		}
		name, content := saved(t, rows, form)
		c, err := tryConvert(t, Options{}, fileOf(t, name, content))
		if err != nil {
			t.Fatalf("%q: %v", content, err)
		}
		if !slices.Equal(c.fields[c.column("amount").Number.Field], amounts) || !slices.Equal(c.fields[c.column("note").Text.Field], notes) {
			t.Errorf("%q is read as %q, with the notes %q", content, c.labels(), c.Notes)
		}
	})
}

// saved writes rows in the form that a number's bits choose.
func saved(t *testing.T, rows [][]string, form uint8) (name, content string) {
	var out bytes.Buffer
	if name = "f.csv"; form&32 == 0 {
		w := csv.NewWriter(&out)
		w.Comma, w.UseCRLF = rune(",;\t|"[form&3]), form&4 != 0
		must(t, w.WriteAll(rows))
	} else {
		name = "f.jsonl"
		for _, r := range rows[1:] {
			must(t, json.NewEncoder(&out).Encode(map[string]any{"note": r[0], "day": r[1], "amount": json.Number(r[2])}))
		}
	}
	if form&16 == 0 {
		return name, strings.Repeat("\ufeff", int(form>>3&1)) + out.String()
	}
	content, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(out.String())
	must(t, err)
	return name, content
}

func FuzzSheet(f *testing.F) {
	book := excelize.NewFile()
	date, err := book.NewStyle(&excelize.Style{NumFmt: 14})
	if err = errors.Join(err, book.SetCellStyle("Sheet1", "A1", "A1", date), book.SetCellStr("Sheet1", "A1", "day")); err != nil {
		f.Fatal(err)
	}
	empty, _ := book.WriteToBuffer()
	parts, _ := zip.NewReader(bytes.NewReader(empty.Bytes()), int64(empty.Len()))
	f.Add(`<sheetData><row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="inlineStr"><is><t>n</t></is></c></row>` +
		`<row r="2"><c r="A2" s="1"><v>45322.5</v></c><c r="B2"><f>1+1</f><v>2</v></c></row>` +
		`<row><c t="d"><v>2024-01-31</v></c><c t="b"><v>1</v></c><c t="e"><v>#N/A</v></c></row></sheetData><mergeCells><mergeCell ref="B2:B3"/></mergeCells>`)
	f.Fuzz(func(t *testing.T, sheet string) {
		var out bytes.Buffer
		w := zip.NewWriter(&out)
		for _, part := range parts.File {
			if !strings.HasSuffix(part.Name, "sheet1.xml") {
				must(t, w.Copy(part))
				continue
			}
			file, err := w.CreateHeader(&zip.FileHeader{Name: part.Name})
			must(t, err)
			_, err = io.WriteString(file, "<worksheet>"+sheet+"</worksheet>")
			must(t, err)
		}
		must(t, w.Close())
		if _, err := tryConvert(t, Options{}, fileOf(t, "f.xlsx", out.String())); err != nil && !strings.HasPrefix(err.Error(), "f.xlsx") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
