package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"net/http"
	"slices"
	"strings"
)

// Graph is the catalog as one visitor may see it, for one request. To it, a hidden node does not exist.
type Graph struct {
	catalog *Catalog
	index   *index
	aliases *aliases
	access  Access
}

func notFound(id ID) error { return refuse(ErrNotFound, "the catalog has no %.200q", id) }

// find returns the ID that a node goes by, if the visitor sees it.
func (g *Graph) find(id ID) (ID, error) {
	s := g.look()
	defer s.done()
	n, ok := s.find(id)
	if !ok {
		return "", notFound(id)
	}
	return s.slots[n].id, nil
}

// at calls work, unless the visitor does not see a node. For a column it stands at the table.
func (g *Graph) at(id ID, work func(*sight, number)) error {
	s := g.look()
	defer s.done()
	n, ok := s.find(id.Holder())
	if !ok {
		return notFound(id)
	}
	work(s, n)
	return nil
}

// Has reports whether a node exists for this visitor. For a column it answers for the table.
func (g *Graph) Has(id ID) bool { return g.at(id, func(*sight, number) {}) == nil }

func (g *Graph) records(ctx context.Context, ids []ID, wanted detail) (map[ID]*record, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	return loadRecords(ctx, g.catalog.db, g.aliases, ids, wanted)
}

// load returns the record of a node or of a column's table, and the column's ID if it is one.
func (g *Graph) load(ctx context.Context, q querier, id ID) (r *record, part ID, err error) {
	holder, err := g.find(id.Holder())
	if err != nil {
		return nil, "", notFound(id)
	}
	records, err := loadRecords(ctx, q, g.aliases, []ID{holder}, withColumns)
	if err != nil {
		return nil, "", err
	}
	if r = records[holder]; id.Kind() == ColumnKind {
		part = id
	}
	if _, ok := r.importedPart(part); !ok || !r.isDescribed() && !holder.isPeople() {
		return nil, "", notFound(id)
	}
	return r, part, nil
}

// Get returns a node, which may be a column. An alias gives its person.
func (g *Graph) Get(ctx context.Context, id ID) (*Resource, error) {
	r, part, err := g.load(ctx, g.catalog.db, id)
	if err != nil {
		return nil, err
	}
	imported, shown := r.imported(), r.shown()
	s := g.look()
	defer s.done()
	resource := &Resource{Summary: s.summary(r, shown), Details: shown.Node, Provenance: map[Field]Provenance{}, Origins: []string{}}
	resource.Details.Columns, resource.Details.Supplement, resource.Details.Owners = nil, false, nil
	for _, owner := range resource.Owners {
		resource.Details.Owners = append(resource.Details.Owners, owner.ID)
	}
	for _, a := range r.accounts {
		resource.Origins = union(resource.Origins, []string{a.origin})
	}
	for _, field := range append(slices.Clone(editableFields), DefinitionField) {
		if p := s.provenance(r, "", field, imported, r.originOf(field)); p != (Provenance{}) {
			resource.Provenance[field] = p
		}
	}
	origins := r.columnOrigins()
	for i, key := range columnKeys(shown.Columns) {
		column := ResourceColumn{ID: columnID(r.id, key), Column: shown.Columns[i]}
		column.Provenance = s.provenance(r, column.ID, DescriptionField, imported.Columns[i].entry(), origins[key])
		if column.ID == part {
			summary := columnSummary(resource.Summary, part, column.Column)
			return &Resource{
				Summary: summary, Details: Node{ID: part, Name: column.Name, Description: column.Description, Tags: column.Tags},
				Columns: []ResourceColumn{column}, Provenance: map[Field]Provenance{DescriptionField: column.Provenance}, Origins: resource.Origins,
			}, nil
		}
		resource.Columns = append(resource.Columns, column)
	}
	return resource, nil
}

// originOf names the origin that a field is from, or all of them where their values add up.
func (r *record) originOf(field Field) string {
	var origins []string
	for _, a := range r.accounts {
		if len(a.value(field)) > 0 && (len(origins) == 0 || field == TagsField || field == OwnersField || field == PinsField) {
			origins = append(origins, a.origin)
		}
	}
	return strings.Join(union(origins, nil), ", ")
}

// columnOrigins gives the origin of each column's description.
func (r *record) columnOrigins() map[string]string {
	origins := map[string]string{}
	for _, a := range slices.Backward(r.accounts) {
		for i, key := range columnKeys(a.Columns) {
			if a.Columns[i].Description != "" {
				origins[key] = a.origin
			}
		}
	}
	return origins
}

func (s *sight) provenance(r *record, part ID, field Field, imported entry, origin string) Provenance {
	p := Provenance{Origin: origin, Locked: part == "" && r.isLocked(field)}
	if e := r.editOf(part, field); e != nil {
		value := imported.value(field)
		p.Editor, p.At, p.Conflict = new(s.ref(e.editor)), moment(e.at), e.conflicts(value)
		if field == PinsField {
			var names []string
			for _, id := range value {
				if _, ok := s.find(ID(id)); ok {
					names = append(names, s.ref(ID(id)).Name)
				}
			}
			value = names
		}
		p.Imported = wording(field, value)
	}
	return p
}

// Named returns the nodes of a kind that have a name, whatever its case, the best first. A table's name may be
// qualified, and a column's must be, by its table's.
func (g *Graph) Named(ctx context.Context, kind Kind, name string) ([]Summary, error) {
	kinds, column := []Kind{kind}, ""
	if dot := strings.LastIndexByte(name, '.'); kind == ColumnKind && dot > 0 {
		kinds, name, column = []Kind{Table, Source}, name[:dot], name[dot+1:]
	}
	s := g.look()
	named := slices.DeleteFunc(s.named(name), func(n number) bool { return !s.seesAs(n, kinds) })
	// What the project defines goes by its bare name everywhere else, so it comes before its namesakes.
	slices.SortFunc(named, func(a, b number) int {
		return cmp.Or(trueFirst(s.marks[a].inProject, s.marks[b].inProject), s.compare(a, b))
	})
	ids := s.ids(named[:min(len(named), MaxLimit)])
	s.done()
	if column != "" {
		for i, id := range ids {
			ids[i] = ColumnID(id, column)
		}
	}
	return g.Summaries(ctx, ids...)
}

// Thumbnail returns a node's image and its media type.
func (g *Graph) Thumbnail(ctx context.Context, id ID) (image []byte, mediaType string, err error) {
	if id, err = g.find(id); err != nil {
		return nil, "", err
	}
	among := only(g.aliases.spellings(id)...)
	query := "SELECT thumbnail FROM catalog_current WHERE " + among.where + " AND thumbnail IS NOT NULL ORDER BY precedence DESC, origin_name LIMIT 1"
	if err = g.catalog.db.QueryRowContext(ctx, query, among.args...).Scan(&image); errors.Is(err, sql.ErrNoRows) {
		return nil, "", refuse(ErrNotFound, "%.200q has no thumbnail", id)
	}
	return image, http.DetectContentType(image), err
}

// compare puts the better of two nodes first, where they match a search equally well.
func (x *index) compare(a, b number) int {
	switch m, n := &x.marks[a], &x.marks[b]; {
	case m.standing != n.standing:
		return cmp.Compare(n.standing, m.standing)
	case m.readers != n.readers:
		return cmp.Compare(n.readers, m.readers)
	case m.rank != n.rank:
		return cmp.Compare(n.rank, m.rank)
	case m.kind != n.kind:
		return cmp.Compare(m.kind, n.kind)
	case m.nameWords != n.nameWords:
		return cmp.Compare(m.nameWords, n.nameWords)
	}
	return cmp.Compare(x.slots[a].id, x.slots[b].id)
}
