package catalog

import (
	"context"
	"slices"
	"strings"
)

func (s *sight) summary(r *record, e entry) Summary {
	platform, path, _ := r.id.place()
	summary := Summary{
		Ref:   Ref{Kind: r.id.Kind(), Name: e.Name, ID: r.id, Left: e.Left},
		Label: e.Label, Platform: e.Platform, Place: strings.Join(path, "."), Excerpt: excerpt(e.Description), Tags: e.Tags,
		Status: e.Status, Updated: e.Updated, URL: e.URL, InProject: r.isInProject(),
		HasThumbnail: slices.ContainsFunc(r.accounts, func(a account) bool { return a.hasThumbnail }),
	}
	if casings[platform] == namesFiles {
		summary.Place = strings.Join(path, "/")
	}
	for _, owner := range e.Owners {
		summary.Owners = append(summary.Owners, s.ref(owner))
	}
	summary.Owners = union(summary.Owners, nil)
	if n, ok := s.find(r.id); ok {
		summary.Readers, summary.LastRead = int(s.marks[n].readers), s.slots[n].lastRead.time()
	}
	return summary
}

// columnSummary gives a column its table's owners, standing and use.
func columnSummary(table Summary, id ID, column Column) Summary {
	s := table
	s.Ref, s.Place = Ref{Kind: ColumnKind, Name: column.Name, ID: id}, strings.TrimPrefix(table.Place+"."+table.Name, ".")
	s.Label, s.Excerpt, s.Tags, s.HasThumbnail, s.InProject = "", excerpt(column.Description), column.Tags, false, false
	return s
}

const excerptLength = 200

func excerpt(description string) string {
	paragraph, _, _ := strings.Cut(strings.ReplaceAll(description[:min(len(description), 8*excerptLength)], "\r", ""), "\n\n")
	line := []rune(strings.Join(strings.Fields(paragraph), " "))
	if len(line) <= excerptLength {
		return string(line)
	}
	cut := string(line[:excerptLength])
	if space := strings.LastIndexByte(cut, ' '); space > excerptLength/2 {
		cut = cut[:space]
	}
	return cut + "…"
}

// Summaries returns those of some nodes that exist, in order.
func (g *Graph) Summaries(ctx context.Context, ids ...ID) ([]Summary, error) {
	summaries, err := g.summaries(ctx, ids)
	return slices.DeleteFunc(summaries, func(s Summary) bool { return s.ID == "" }), err
}

// summaries has one for each ID, which is blank for a node that the visitor does not see.
func (g *Graph) summaries(ctx context.Context, ids []ID) ([]Summary, error) {
	holders, wanted := make([]ID, len(ids)), withoutColumns
	for i, id := range ids {
		if holders[i] = g.aliases.resolve(id.Holder()); id.Kind() == ColumnKind {
			wanted = withColumns
		}
	}
	records, err := g.records(ctx, holders, wanted)
	if err != nil {
		return nil, err
	}
	s := g.look()
	defer s.done()
	summaries := make([]Summary, len(ids))
	for i, id := range ids {
		if _, ok := s.find(holders[i]); !ok {
			continue
		}
		r := records[holders[i]]
		e := r.shown()
		if id.Kind() != ColumnKind {
			summaries[i] = s.summary(r, e)
		} else if at := slices.IndexFunc(columnKeys(e.Columns), func(key string) bool { return columnID(r.id, key) == id }); at >= 0 {
			summaries[i] = columnSummary(s.summary(r, e), id, e.Columns[at])
		}
	}
	return summaries, nil
}
