package render

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf16"

	"github.com/xuri/excelize/v2"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// workbook is an xlsx file in the making.
type workbook struct {
	file   *excelize.File
	names  map[string]bool // the sheets', folded
	styles map[cellStyle]int
	series seriesSheet
}

// XLSX writes the documents as a workbook. Each grid has a sheet to itself, so that the frozen headers
// are always those of the numbers under them. Each document's flat table follows its grids.
func XLSX(w io.Writer, documents ...*grid.Document) (err error) {
	b := &workbook{file: excelize.NewFile(), names: map[string]bool{}, styles: map[cellStyle]int{}}
	defer func() { err = errors.Join(err, b.file.Close()) }()
	if len(documents) == 0 {
		documents = []*grid.Document{{}}
	}
	var sheets []*sheet
	for _, d := range documents {
		if err := checkShape(d); err != nil {
			return err
		}
		sheets = append(sheets, b.plan(d, len(documents) > 1)...)
	}
	if err := b.create(sheets); err != nil {
		return err
	}
	for _, s := range sheets {
		if err := s.write(); err != nil {
			return fmt.Errorf("sheet %q: %w", s.name, err)
		}
	}
	if err := b.writeSeries(); err != nil {
		return err
	}
	if err := b.file.SetDocProps(&excelize.DocProperties{Title: Printable(documents[0].Title), Creator: "Noctua"}); err != nil {
		return err
	}
	// excelize lists these in a map's order.
	types := b.file.ContentTypes.Defaults
	sort.Slice(types, func(i, j int) bool { return types[i].Extension < types[j].Extension })
	archive, err := b.file.WriteToBuffer()
	if err != nil {
		return err
	}
	return writeInOrder(w, archive.Bytes())
}

// plan names a document's sheets.
func (b *workbook) plan(d *grid.Document, oneOfSeveral bool) []*sheet {
	name := func(part string) string {
		if oneOfSeveral && d.Title != "" && part != d.Title {
			// The part keeps some room, however long the title is.
			part = cutUnits(d.Title, max(excelize.MaxSheetNameLength-1-UTF16Length(part), 14)) + " " + part
		}
		return b.uniqueName(part)
	}
	grids := d.Grids
	if len(grids) == 0 {
		grids = []*grid.Grid{{}} // the document's words still need a sheet
	}
	var sheets []*sheet
	for i, g := range grids {
		sheets = append(sheets, &sheet{workbook: b, document: d, name: name(cmp.Or(g.Title, d.Title, "Results")), table: g, first: i == 0})
	}
	if d.Data != nil {
		sheets = append(sheets, &sheet{workbook: b, document: d, name: name("Data"), table: d.Data, flat: true})
	}
	return sheets
}

// create adds every sheet before any is streamed, since excelize reads them all back to hide one.
func (b *workbook) create(sheets []*sheet) error {
	if err := b.file.SetSheetName(b.file.GetSheetName(0), sheets[0].name); err != nil {
		return err
	}
	for _, s := range sheets[1:] {
		if _, err := b.file.NewSheet(s.name); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(sheets, func(s *sheet) bool { return len(s.table.Charts) > 0 }) {
		return nil
	}
	b.series.name = b.uniqueName("Chart series")
	if _, err := b.file.NewSheet(b.series.name); err != nil {
		return err
	}
	return b.file.SetSheetVisible(b.series.name, false)
}

// notInSheetName is what Excel forbids in a name, or would read as an escaped character.
var notInSheetName = regexp.MustCompile(`[:\\/?*\[\]]|_([xX][[:xdigit:]]{4})`)

// uniqueName returns a valid sheet name that is like the title and that no other sheet has.
func (b *workbook) uniqueName(title string) string {
	title = strings.ReplaceAll(notInSheetName.ReplaceAllString(Printable(title), " $1"), "'", "’")
	title = cmp.Or(strings.Join(strings.Fields(title), " "), "Sheet")
	for n := 1; ; n++ {
		suffix := ""
		if n > 1 {
			suffix = fmt.Sprintf(" (%d)", n)
		}
		name := strings.TrimSpace(cutUnits(title, excelize.MaxSheetNameLength-len(suffix))) + suffix
		// Excel keeps the name History for itself.
		if folded := strings.ToLower(strings.ToUpper(name)); !b.names[folded] && folded != "history" {
			b.names[folded] = true
			return name
		}
	}
}

// UTF16Length measures text as spreadsheets do, in UTF-16.
func UTF16Length(text string) int {
	count := 0
	for _, r := range text {
		count += utf16.RuneLen(r)
	}
	return count
}

func cutUnits(text string, limit int) string {
	for i, r := range text {
		if limit -= utf16.RuneLen(r); limit < 0 {
			return text[:i]
		}
	}
	return text
}

// writeInOrder copies an archive with its parts sorted, because excelize writes streamed sheets in
// an order that changes from run to run.
func writeInOrder(w io.Writer, archive []byte) error {
	parts, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	slices.SortFunc(parts.File, func(a, b *zip.File) int { return strings.Compare(a.Name, b.Name) })
	out := zip.NewWriter(w)
	for _, part := range parts.File {
		if err := out.Copy(part); err != nil {
			return err
		}
	}
	return out.Close()
}
