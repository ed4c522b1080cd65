package catalog

import "time"

// Ref is enough of a node to link to it.
type Ref struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
	ID   ID     `json:"id"`
	// Left marks a person who has left.
	Left bool `json:"left,omitempty"`
}

// Summary is a node in a list.
type Summary struct {
	Ref
	Label    string `json:"label,omitempty"`
	Platform string `json:"platform,omitempty"`
	// Place is what tells it from others of its name: a table's catalog and schema, or a column's table.
	Place string `json:"place,omitempty"`
	// Excerpt is the start of its description, on one line.
	Excerpt string    `json:"excerpt,omitempty"`
	Tags    []string  `json:"tags,omitempty"`
	Owners  []Ref     `json:"owners,omitempty"`
	Status  Status    `json:"status,omitempty"`
	Updated time.Time `json:"updated,omitzero"`
	// Readers is how many people read it in the last 28 days. LastRead is a day, at midnight in UTC.
	Readers      int       `json:"readers"`
	LastRead     time.Time `json:"last_read,omitzero"`
	URL          string    `json:"url,omitempty"`
	HasThumbnail bool      `json:"has_thumbnail,omitempty"`
	// InProject marks what the project's YAML defines.
	InProject bool `json:"in_project,omitempty"`
}

// Field is a part of a node that has a history. People can edit the first five.
type Field string

// The fields.
const (
	DescriptionField Field = "description"
	TagsField        Field = "tags"
	OwnersField      Field = "owners"
	StatusField      Field = "status"
	PinsField        Field = "pins"
	DefinitionField  Field = "definition"
	// ExistenceField has New set where a node or column appeared, and Old where it went.
	ExistenceField Field = "existence"
	TypeField      Field = "type"
	NameField      Field = "name"
)

// Provenance says where a field's value is from.
type Provenance struct {
	// Origin is that of the imported value, if there is one.
	Origin string `json:"origin,omitempty"`
	// Editor is set where a person's edit shows instead. Imported is then what it covers, as text.
	Editor   *Ref      `json:"editor,omitempty"`
	At       time.Time `json:"at,omitzero"`
	Imported string    `json:"imported,omitempty"`
	// Conflict is set where the imported value has changed since the edit. Editing again or reverting settles it.
	Conflict bool `json:"conflict,omitempty"`
	// Locked is set where the project's YAML has the say, at the node's File and Line.
	Locked bool `json:"locked,omitempty"`
}

// Resource is all that is known of a node.
type Resource struct {
	Summary
	// Details is the origins' nodes merged, with people's edits on top. Its columns are in Columns instead.
	Details    Node                 `json:"details"`
	Columns    []ResourceColumn     `json:"columns,omitempty"`
	Provenance map[Field]Provenance `json:"provenance"`
	Origins    []string             `json:"origins"`
}

// ResourceColumn is a column, with people's edits on top.
type ResourceColumn struct {
	ID ID `json:"id"`
	Column
	// Provenance is the description's.
	Provenance Provenance `json:"provenance,omitzero"`
}

// Page picks part of a list. A Limit of 0 means 20, and it is at most MaxLimit.
type Page struct{ Offset, Limit int }

// MaxLimit is the most nodes that one call lists.
const MaxLimit = 1000

// List is part of a list of nodes.
type List struct {
	Nodes []Summary `json:"nodes"`
	Total int       `json:"total"`
}

// Usage is a person who reads a node, or a node that people read, in the last 28 days.
type Usage struct {
	Summary
	Reads int `json:"reads"`
	// People is how many of those asked about read it.
	People int `json:"people,omitempty"`
}

// Direction says which way to follow edges.
type Direction int

// The directions. Out of a metric along DerivedFrom is its source; In to a person along OwnedBy is what they own.
const (
	Out Direction = iota
	In
)

// Walk limits a walk along lineage: in steps each way, and in nodes (0 means 60). The nearest come first, and
// then the most used.
type Walk struct{ Upstream, Downstream, Nodes int }

// Lineage is the nodes around one, which is the first.
type Lineage struct {
	Nodes []LineageNode `json:"nodes"`
	Flows []Flow        `json:"flows"`
}

// LineageNode is a node on a walk.
type LineageNode struct {
	Summary
	// Depth is negative upstream.
	Depth int `json:"depth"`
	// More counts its neighbours, further out, that the limits left off.
	More int `json:"more,omitempty"`
}

// Flow says that data goes from one node to another.
type Flow struct {
	From ID `json:"from"`
	To   ID `json:"to"`
}

// Change is an entry in a node's history.
type Change struct {
	Node Ref `json:"node"`
	// Column is set where the change is to one of the node's.
	Column string    `json:"column,omitempty"`
	Field  Field     `json:"field"`
	Old    string    `json:"old,omitempty"`
	New    string    `json:"new,omitempty"`
	At     time.Time `json:"at"`
	// Either Origin or Editor is set.
	Origin string `json:"origin,omitempty"`
	Editor *Ref   `json:"editor,omitempty"`
}

// Edit is a person's change to a node. What is nil stays as it is. A column takes a description and tags.
type Edit struct {
	Description *string
	Tags        *[]string
	Owners      *[]ID
	// Status may point to "", for none. StatusNote goes with it, and says why.
	Status     *Status
	StatusNote string
	// Revert drops earlier edits, so that the imported values show again.
	Revert []Field
}

// Request is somebody's wish for a description. It is open until the description changes.
type Request struct {
	Node   Ref       `json:"node"`
	Person Ref       `json:"person"`
	Note   string    `json:"note,omitempty"`
	At     time.Time `json:"at"`
}

// Query is a search.
type Query struct {
	// Text is words, "literal phrases", wild*cards and filters such as owner:ana. With none, all nodes match.
	Text string
	// Kind, if set, is the tab: it narrows the results but not the counts.
	Kind Kind
	Page
}

// Found is a page of a search's results, the best first.
type Found struct {
	Results []Result `json:"results"`
	// Total is how many results there are on all pages, and Counts how many each tab would have.
	Total  int          `json:"total"`
	Counts map[Kind]int `json:"counts"`
	// Corrected is set where nothing matched as typed, and these are the results for a near spelling.
	Corrected string `json:"corrected,omitempty"`
}

// Result is a node that a search found.
type Result struct {
	Summary
	// Match says where: "exact", "name", "columns" (or tags) or "description". It is empty for filters alone.
	Match string `json:"match,omitempty"`
	// Columns names the first few that match.
	Columns []string `json:"columns,omitempty"`
}

// TagCount is how many nodes have a tag.
type TagCount struct {
	Tag   string `json:"tag"`
	Nodes int    `json:"nodes"`
}
