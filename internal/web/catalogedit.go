package web

import (
	"net/url"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/internal/app"
	"github.com/noctua-metrics/noctua/internal/catalog"
)

// fieldView is a value that people can edit, and where it is from.
type fieldView struct {
	catalog.Provenance
	wallClock
	Field catalog.Field
	// Value is as its form has it.
	Value, Action, File string
	Line                int
	IsEditor            bool
}

func (f fieldView) CanEdit() bool { return f.IsEditor && !f.Locked }

func (v nodeView) Field(field catalog.Field) fieldView {
	details := v.Node.Details
	f := fieldView{Provenance: v.Node.Provenance[field], wallClock: v.wallClock, Field: field, Action: v.To("edit"), File: details.File, Line: details.Line, IsEditor: v.IsEditor}
	switch field {
	case catalog.DescriptionField:
		f.Value = details.Description
	case catalog.TagsField:
		f.Value = strings.Join(v.Tags, "\n")
	case catalog.StatusField:
		f.Value = string(v.Status)
	case catalog.OwnersField:
		for _, owner := range v.Owners {
			f.Value += strings.TrimPrefix(string(owner.ID), "person:") + "\n"
		}
	}
	return f
}

// typedLines reads a field that has a value on each line. It is nil where the form has no such field.
func (r *request) typedLines(name string) *[]string {
	text, ok := r.GetPostForm(name)
	if !ok {
		return nil
	}
	lines := []string{}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, line)
		}
	}
	return &lines
}

func submitEdit(r *request) error {
	edit := app.NodeEdit{Tags: r.typedLines("tags"), Owners: r.typedLines("owners"), StatusNote: r.PostForm("status_note")}
	if text, ok := r.GetPostForm("description"); ok {
		edit.Description = new(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	if status, ok := r.GetPostForm("status"); ok {
		edit.Status = new(catalog.Status(status))
	}
	if field, ok := r.GetPostForm("revert"); ok {
		edit = app.NodeEdit{Revert: []catalog.Field{catalog.Field(field)}}
	}
	back, anchor := r.node(), ""
	if r.PostForm("back") == "columns" {
		back, anchor = back.Holder(), "?"+url.Values{"page": {r.DefaultPostForm("page", "1")}}.Encode()+"#columns"
	}
	return r.goBack(back, anchor, r.view.Edit(r.ctx, r.node(), edit))
}

func submitFollow(r *request) error {
	return r.goBack(r.node(), "", r.view.Follow(r.ctx, r.node(), r.PostForm("follow") == "true"))
}

func submitAsk(r *request) error {
	_, err := r.view.AskForDescription(r.ctx, r.node(), strings.ReplaceAll(r.PostForm("note"), "\r\n", "\n"))
	return r.goBack(r.node(), "", err)
}

// pinPart offers the teams whose pages a node can go on.
func pinPart(r *request) error {
	v, err := r.nodeView()
	if err != nil {
		return err
	}
	teams, err := r.view.Search(r.ctx, "", catalog.Team, app.Paging{Length: catalog.MaxLimit})
	if err != nil {
		return err
	}
	slices.SortFunc(teams.Results, func(a, b catalog.Result) int { return strings.Compare(string(a.ID), string(b.ID)) })
	v.Related = r.results(teams.Results)
	return r.showPart("node_pin", page{Title: "Pin " + v.Title(), Crumbs: v.Trail()}, v)
}

func submitPin(r *request) error {
	position, err := wholeNumber("position", r.DefaultPostForm("position", "0"))
	if err != nil {
		return err
	}
	team := catalog.ID(r.PostForm("team"))
	return r.goBack(team, "#pins", r.view.Pin(r.ctx, team, app.Pin{Node: r.node(), Position: int(position), Remove: r.PostForm("remove") == "true"}))
}
