package catalog

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"
)

// Limits on what one node holds, in bytes or items.
const (
	maxName      = 2000
	maxText      = 4 << 20
	maxThumbnail = 4 << 20
	maxColumns   = 50_000
	maxItems     = 1000
)

// IsImage reports whether some bytes can be a thumbnail.
func IsImage(data []byte) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(data))
}

func (s *Snapshot) validate() error {
	if strings.TrimSpace(s.Origin) == "" || len(s.Origin) > maxName {
		return refuse(ErrInvalid, "an origin needs a name, of at most %d bytes", maxName)
	}
	at := func(what string, i int, id ID, fault string) error {
		return refuse(ErrInvalid, "%s: %s %d (%.80q): %s; nothing was changed", s.Origin, what, i+1, id, fault)
	}
	for i := range s.Nodes {
		if fault := s.Nodes[i].fault(); fault != "" {
			return at("node", i, s.Nodes[i].ID, fault)
		}
	}
	for i, edge := range s.Edges {
		if fault := edge.fault(); fault != "" {
			return at("edge", i, edge.From, fault)
		}
	}
	for i, read := range s.Reads {
		if fault := read.fault(); fault != "" {
			return at("read", i, read.Node, fault)
		}
	}
	return nil
}

// The methods named fault say what is wrong, or return "".

func (id ID) fault() string {
	switch {
	case !slices.Contains(Kinds, id.Kind()) || id.Key() == "":
		return fmt.Sprintf("%.80q is no ID, which is a kind, a colon and a name; the kinds are %s", id, kindNames())
	case len(id) > maxName:
		return fmt.Sprintf("an ID has at most %d bytes", maxName)
	case !utf8.ValidString(string(id)) || strings.ContainsRune(string(id), 0):
		return "an ID must be text in UTF-8"
	}
	return ""
}

func (id ID) peopleFault() string {
	if !id.isPeople() {
		return fmt.Sprintf("%.80q is not a person or a team", id)
	}
	return id.fault()
}

func kindNames() string {
	var names []string
	for _, kind := range Kinds {
		names = append(names, string(kind))
	}
	return strings.Join(names, ", ")
}

func (n *Node) fault() string {
	isLong := func(text string) bool { return len(text) > maxName }
	switch {
	case n.ID.fault() != "":
		return n.ID.fault()
	case n.ID.Kind() == ColumnKind:
		return "give a column in its table's list of columns"
	case isLong(n.Name) || isLong(n.Label) || slices.ContainsFunc(n.Tags, isLong):
		return fmt.Sprintf("a name or a tag has at most %d bytes", maxName)
	case max(len(n.Description), len(n.Body), len(n.Definition), len(n.StatusNote)) > maxText:
		return fmt.Sprintf("a description, a text or a definition has at most %d MiB", maxText>>20)
	case max(len(n.Tags), len(n.Owners), len(n.Aliases), len(n.Clusters), len(n.Properties)) > maxItems:
		return fmt.Sprintf("it can have at most %d tags, owners, aliases, clusters or properties", maxItems)
	case len(n.Columns) > maxColumns:
		return fmt.Sprintf("it has %d columns, and the limit is %d", len(n.Columns), maxColumns)
	case n.Status != "" && n.Status != Certified && n.Status != Deprecated:
		return fmt.Sprintf("the status %.80q is neither %s nor %s", n.Status, Certified, Deprecated)
	case n.Updated.UTC().Year() < 0 || n.Updated.UTC().Year() > 9999:
		return "the time of its last update is past the year 9999, or before the year 0"
	case len(n.Thumbnail) > maxThumbnail:
		return fmt.Sprintf("a thumbnail has at most %d MiB", maxThumbnail>>20)
	case len(n.Thumbnail) > 0 && !IsImage(n.Thumbnail):
		return "its thumbnail is not a PNG, JPEG, GIF or WebP image"
	}
	for _, owner := range n.Owners {
		if fault := owner.peopleFault(); fault != "" {
			return "an owner: " + fault
		}
	}
	for i, c := range n.Columns {
		switch {
		case c.Name == "" || isLong(c.Name) || len(c.Description) > maxText:
			return fmt.Sprintf("column %d needs a name of at most %d bytes, and its description has at most %d MiB", i+1, maxName, maxText>>20)
		case c.Profile != nil && c.Profile.Mean != nil && (math.IsNaN(*c.Profile.Mean) || math.IsInf(*c.Profile.Mean, 0)):
			return fmt.Sprintf("the mean of column %.80q is not a finite number", c.Name)
		}
	}
	return ""
}

func (e Edge) fault() string {
	for _, id := range []ID{e.From, e.To, e.From.Holder(), e.To.Holder()} {
		if fault := id.fault(); fault != "" {
			return fault
		}
	}
	switch e.Relation {
	case DerivedFrom, Produces:
		if e.From.isPeople() || e.To.isPeople() {
			return "people and teams have no lineage"
		}
		return ""
	case CreatedBy:
		return e.To.peopleFault()
	case Pins:
		return e.From.peopleFault()
	case MemberOf:
		if e.To.Kind() != Team {
			return fmt.Sprintf("%.80q is not a team", e.To)
		}
		return e.From.peopleFault()
	}
	return fmt.Sprintf("the relation %.80q is none of %s, %s, %s, %s and %s", e.Relation, DerivedFrom, Produces, CreatedBy, MemberOf, Pins)
}

func (r Read) fault() string {
	switch {
	case r.Person != "" && r.Person.peopleFault() != "":
		return r.Person.peopleFault()
	case r.At.IsZero():
		return "it has no time"
	case r.Count < 0 || r.Count > math.MaxInt32:
		return fmt.Sprintf("its count is not between 0 and %d", math.MaxInt32)
	}
	return r.Node.Holder().fault()
}
