package sheets

import (
	"context"
	"fmt"

	api "google.golang.org/api/sheets/v4"
)

// batchRoom leaves space in a batch for the few requests that add, copy and delete staging tabs.
const batchRoom = maxBatchBytes - 20_000

// stage fills hidden tabs in as many batches as it takes, and returns the requests that copy them into
// place and delete them. The spreadsheet will have the given number of cells without them.
func (p *publication) stage(ctx context.Context, s *survey, due []update, cells int64) (copies []*api.Request, err error) {
	setup := deleteTabs(s.leftovers)
	var content []*api.Request
	var tabs []int64
	for _, u := range due {
		id := s.taken.takeAny()
		rows, columns := u.page.size()
		add := addTab(id, fmt.Sprintf("Noctua staging %d", id), rows, columns)
		add.AddSheet.Properties.Hidden = true
		setup = append(setup, add, createMetadata(s.taken.takeAny(), onTab(id), stagingKey, marker{Owner: p.edition.Owner, Title: u.title, Tab: id}))
		content = append(content, u.page.fill(id)...)
		extent := area{bottom: int(rows), right: int(columns)}
		copies = append(copies, &api.Request{CopyPaste: &api.CopyPasteRequest{Source: extent.on(id), Destination: extent.on(u.id()), PasteType: "PASTE_NORMAL"}})
		tabs, cells = append(tabs, id), cells+rows*columns
	}
	if err := checkCells(cells); err != nil {
		return nil, fmt.Errorf("with the hidden copy that a large edition needs, %w", err)
	}
	p.staged = tabs
	if err := p.write(ctx, p.spreadsheet, setup); err != nil {
		return nil, err
	}
	for len(content) > 0 {
		count := max(1, fitting(content, batchRoom))
		// Pieces do not overlap, so it is safe to repeat one. Starting afresh would spend the quota again.
		if err := p.retry(ctx, func() error { return p.write(ctx, p.spreadsheet, content[:count]) }); err != nil {
			return nil, err
		}
		content = content[count:]
	}
	return append(copies, deleteTabs(tabs)...), nil
}

// discardStaging tries once. If it fails, the next publish deletes the tabs.
func (p *publication) discardStaging(ctx context.Context) {
	if len(p.staged) > 0 {
		_ = p.write(ctx, p.spreadsheet, deleteTabs(p.staged))
	}
}

func deleteTabs(tabs []int64) (requests []*api.Request) {
	for _, id := range tabs {
		requests = append(requests, &api.Request{DeleteSheet: &api.DeleteSheetRequest{SheetId: id}})
	}
	return requests
}

// fitting returns how many of the first requests fit in some room. It stops there, as measuring one means encoding it.
func fitting(requests []*api.Request, room int) int {
	for i, request := range requests {
		if room -= bytesOf(request); room < 0 {
			return i
		}
	}
	return len(requests)
}

func bytesOf(requests ...*api.Request) (size int) {
	for _, request := range requests {
		size += len(encode(request)) + len(",")
	}
	return size
}
