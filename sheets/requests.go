package sheets

import (
	"slices"

	api "google.golang.org/api/sheets/v4"

	"github.com/noctua-metrics/noctua/internal/grid"
)

// sendSheetID keeps the client from dropping the id 0, which a spreadsheet's first tab has.
var sendSheetID = []string{"SheetId"}

// area is a block of cells, from top and left up to bottom and right.
type area struct{ top, left, bottom, right int }

func (a area) on(tab int64) *api.GridRange {
	return &api.GridRange{
		SheetId: tab, StartRowIndex: int64(a.top), EndRowIndex: int64(a.bottom), StartColumnIndex: int64(a.left), EndColumnIndex: int64(a.right),
		ForceSendFields: []string{"SheetId", "StartRowIndex", "StartColumnIndex"},
	}
}

func whole(tab int64) *api.GridRange {
	return &api.GridRange{SheetId: tab, ForceSendFields: sendSheetID}
}

func corner(tab int64, row, column int) *api.GridCoordinate {
	return &api.GridCoordinate{SheetId: tab, RowIndex: int64(row), ColumnIndex: int64(column), ForceSendFields: sendSheetID}
}

func addTab(id int64, title string, rows, columns int64) *api.Request {
	return &api.Request{AddSheet: &api.AddSheetRequest{Properties: &api.SheetProperties{
		SheetId: id, Title: title, GridProperties: &api.GridProperties{RowCount: rows, ColumnCount: columns},
	}}}
}

// makeRoom adds the tab, or grows it. Setting its size instead could cut off rows added since the read.
func (u update) makeRoom() (requests []*api.Request) {
	rows, columns := u.page.size()
	if u.isNew {
		return []*api.Request{addTab(u.id(), u.title, rows, columns)}
	}
	grow := func(dimension string, lacking int64) {
		if lacking > 0 {
			requests = append(requests, &api.Request{AppendDimension: &api.AppendDimensionRequest{SheetId: u.id(), Dimension: dimension, Length: lacking, ForceSendFields: sendSheetID}})
		}
	}
	grow("ROWS", rows-u.tab.Properties.GridProperties.RowCount)
	grow("COLUMNS", columns-u.tab.Properties.GridProperties.ColumnCount)
	return requests
}

func (u update) addedCells() int64 {
	rows, columns := u.page.size()
	had := u.tab.Properties.GridProperties
	return max(rows, had.RowCount)*max(columns, had.ColumnCount) - had.RowCount*had.ColumnCount
}

// wipe removes all that is tied to the old rows: it would colour, hide or draw the wrong new ones.
func (u update) wipe() (requests []*api.Request) {
	for index := range slices.Backward(u.tab.ConditionalFormats) {
		requests = append(requests, &api.Request{DeleteConditionalFormatRule: &api.DeleteConditionalFormatRuleRequest{
			SheetId: u.id(), Index: int64(index), ForceSendFields: []string{"SheetId", "Index"},
		}})
	}
	for _, band := range u.tab.BandedRanges {
		requests = append(requests, &api.Request{DeleteBanding: &api.DeleteBandingRequest{BandedRangeId: band.BandedRangeId, ForceSendFields: []string{"BandedRangeId"}}})
	}
	for _, chart := range u.tab.Charts {
		requests = append(requests, &api.Request{DeleteEmbeddedObject: &api.DeleteEmbeddedObjectRequest{ObjectId: chart.ChartId, ForceSendFields: []string{"ObjectId"}}})
	}
	if u.tab.BasicFilter != nil {
		requests = append(requests, &api.Request{ClearBasicFilter: &api.ClearBasicFilterRequest{SheetId: u.id(), ForceSendFields: sendSheetID}})
	}
	return append(requests,
		&api.Request{UnmergeCells: &api.UnmergeCellsRequest{Range: whole(u.id())}},
		resize(u.id(), "ROWS", 0, 0, rowPixels, false),
		resize(u.id(), "COLUMNS", 0, 0, defaultColumnPixels, false),
		&api.Request{UpdateCells: &api.UpdateCellsRequest{Range: whole(u.id()), Fields: "*"}},
	)
}

// resize sets rows or columns from first up to end. An end of 0 is the end of the tab.
func resize(tab int64, dimension string, first, end, pixels int, hidden bool) *api.Request {
	return &api.Request{UpdateDimensionProperties: &api.UpdateDimensionPropertiesRequest{
		Range:      &api.DimensionRange{SheetId: tab, Dimension: dimension, StartIndex: int64(first), EndIndex: int64(end), ForceSendFields: sendSheetID},
		Properties: &api.DimensionProperties{PixelSize: int64(pixels), HiddenByUser: hidden}, Fields: "pixelSize,hiddenByUser",
	}}
}

// fill writes the page's values and formats, in requests that are each small enough for any batch.
func (p *page) fill(tab int64) []*api.Request {
	requests := p.values(tab)
	for block, look := range p.blocks() {
		requests = append(requests, &api.Request{RepeatCell: &api.RepeatCellRequest{
			Range: block.on(tab), Cell: &api.CellData{UserEnteredFormat: look.format()}, Fields: "userEnteredFormat",
		}})
	}
	return requests
}

func (p *page) values(tab int64) (requests []*api.Request) {
	// JSON takes up to six bytes for one of text.
	const pieceBytes, cellBytes, escapeBytes = 500_000, 64, 6
	var piece *api.UpdateCellsRequest
	size := 0
	start := func(row, column int) {
		piece, size = &api.UpdateCellsRequest{Start: corner(tab, row, column), Fields: "userEnteredValue"}, 0
		requests = append(requests, &api.Request{UpdateCells: piece})
	}
	for r, row := range p.rows {
		if piece == nil || size > pieceBytes || piece.Start.ColumnIndex > 0 {
			start(r, 0)
		}
		data := &api.RowData{}
		piece.Rows, size = append(piece.Rows, data), size+cellBytes
		for column, c := range row.cells {
			if size > 2*pieceBytes {
				start(r, column)
				data = &api.RowData{}
				piece.Rows = append(piece.Rows, data)
			}
			data.Values, size = append(data.Values, c.data()), size+cellBytes+escapeBytes*len(c.text)
		}
	}
	return requests
}

// finish sets what copying cells does not carry, or carries only in part.
func (p *page) finish(tab int64) []*api.Request {
	requests := []*api.Request{{UpdateSheetProperties: &api.UpdateSheetPropertiesRequest{
		Properties: &api.SheetProperties{SheetId: tab, ForceSendFields: sendSheetID, GridProperties: &api.GridProperties{
			FrozenRowCount: int64(p.frozenRows), FrozenColumnCount: int64(p.frozenColumns), HideGridlines: !p.flat,
		}},
		Fields: "gridProperties.frozenRowCount,gridProperties.frozenColumnCount,gridProperties.hideGridlines",
	}}}
	for first, end := range grid.Stretches(p.widths, func(a, b int) bool { return a == b }) {
		requests = append(requests, resize(tab, "COLUMNS", first, end, p.widths[first], false))
	}
	for first, end := range grid.Stretches(p.rows, func(a, b row) bool { return a.height == b.height && a.hidden == b.hidden }) {
		if r := p.rows[first]; r.height != rowPixels || r.hidden {
			requests = append(requests, resize(tab, "ROWS", first, end, r.height, r.hidden))
		}
	}
	for _, merge := range p.merges {
		requests = append(requests, &api.Request{MergeCells: &api.MergeCellsRequest{Range: merge.on(tab), MergeType: "MERGE_ALL"}})
	}
	for _, c := range p.charts {
		requests = append(requests, c.add(tab))
	}
	return requests
}
