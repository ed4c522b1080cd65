package catalog

import "time"

// Kind says what a node is.
type Kind string

// The kinds.
const (
	Metric     Kind = "metric"
	Table      Kind = "table"
	Source     Kind = "source"
	Dimension  Kind = "dimension"
	Experiment Kind = "experiment"
	Report     Kind = "report"
	Dashboard  Kind = "dashboard"
	Chart      Kind = "chart"
	Post       Kind = "post"
	Job        Kind = "job"
	Person     Kind = "person"
	Team       Kind = "team"
	// ColumnKind nodes come and go with Node.Columns, and are never imported by themselves.
	ColumnKind Kind = "column"
)

// Kinds lists the kinds in the order in which they are shown.
var Kinds = []Kind{Metric, Table, Source, Dimension, Experiment, Report, Dashboard, Chart, Post, Job, Person, Team, ColumnKind}

// Status says how far a node is to be trusted. Most have none.
type Status string

// The statuses.
const (
	Certified  Status = "certified"
	Deprecated Status = "deprecated"
)

// Node is what an origin says of one thing. Only the ID is required. Where several origins describe a node,
// each field comes from the first that has it, but tags, owners, clusters, aliases and properties add up.
type Node struct {
	ID ID `json:"id"`
	// Name is the short name that people search by. It defaults to the last part of the ID.
	Name string `json:"name,omitempty"`
	// Label is a second name: a metric's label, or a report's title.
	Label string `json:"label,omitempty"`
	// Description and Body, which is a post's text, are Markdown that nothing has sanitised.
	Description string   `json:"description,omitempty"`
	Body        string   `json:"body,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	// Owners are people or teams. PersonID of whatever an origin calls the owner will do for both.
	Owners     []ID   `json:"owners,omitempty"`
	Status     Status `json:"status,omitempty"`
	StatusNote string `json:"status_note,omitempty"`
	// Platform is the system that holds it, such as hive or tableau. A table's defaults to that of its ID.
	Platform string `json:"platform,omitempty"`
	// Clusters names the places that have a copy of a table.
	Clusters []string `json:"clusters,omitempty"`
	// URL is its page in another tool. Only http and https are kept.
	URL string `json:"url,omitempty"`
	// File and Line say where it is defined.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
	// Definition is the SQL or YAML that makes it. A change of it is what followers hear of.
	Definition string `json:"definition,omitempty"`
	// Updated is when its data or content last changed. The latest of all origins counts.
	Updated time.Time `json:"updated,omitzero"`
	Rows    *int64    `json:"rows,omitempty"`
	// FirstDay and LastDay, as 2026-03-01, are the range of a table's data.
	FirstDay string `json:"first_day,omitempty"`
	LastDay  string `json:"last_day,omitempty"`
	// Properties are further facts to show, such as a person's title or a job's last state.
	Properties map[string]string `json:"properties,omitempty"`

	Columns []Column `json:"columns,omitempty"`
	// AllColumns says that Columns is the whole list, so that a column which only other origins name is gone.
	AllColumns bool `json:"all_columns,omitempty"`

	// Email, Aliases and Left are a person's, and the first two also a team's. Aliases are further names,
	// such as a warehouse login: PersonID of one, or of Name or Email, leads here.
	Email   string   `json:"email,omitempty"`
	Aliases []string `json:"aliases,omitempty"`
	Left    bool     `json:"left,omitempty"`

	// Thumbnail is a PNG, JPEG, GIF or WebP image. Only Graph.Thumbnail reads it back.
	Thumbnail []byte `json:"thumbnail,omitempty"`
	// Supplement only adds to a node that another origin has, as a profile does, and keeps none alive.
	Supplement bool `json:"supplement,omitempty"`
}

// Column is a column of a table or a source.
type Column struct {
	Name        string   `json:"name"`
	Type        string   `json:"type,omitempty"`
	Description string   `json:"description,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	Profile     *Profile `json:"profile,omitempty"`
}

// Profile is how a column's values are distributed.
type Profile struct {
	// Rows is how many were looked at, which for a sample is fewer than the table has.
	Rows     int64    `json:"rows"`
	Nulls    int64    `json:"nulls"`
	Distinct int64    `json:"distinct,omitempty"`
	Min      string   `json:"min,omitempty"`
	Max      string   `json:"max,omitempty"`
	Mean     *float64 `json:"mean,omitempty"`
	// Top is the commonest values, and Histogram ranges of values in order.
	Top       []Bar `json:"top,omitempty"`
	Histogram []Bar `json:"histogram,omitempty"`
}

// Bar is how many rows have a value, or one in a range.
type Bar struct {
	Label string `json:"label"`
	Rows  int64  `json:"rows"`
}

// Relation says what an edge means. It reads "From relation To".
type Relation string

// The relations that an origin can state.
const (
	// DerivedFrom is lineage: a metric from its source, a dashboard from its charts, a job from its inputs,
	// a post from what it discusses. Whoever may not see To may not see From.
	DerivedFrom Relation = "derived_from"
	// Produces is lineage too, from a job to its output.
	Produces Relation = "produces"
	// CreatedBy leads to a person.
	CreatedBy Relation = "created_by"
	// MemberOf leads from a person to a team.
	MemberOf Relation = "member_of"
	// Pins leads from a team to a resource. The edges' order is the pins'.
	Pins Relation = "pins"
)

// The relations that the catalog works out, from Node.Owners and Graph.Follow.
const (
	OwnedBy    Relation = "owned_by"
	FollowedBy Relation = "followed_by"
)

// Edge joins two nodes, of any origins. It shows only while both exist. A person or a team exists as soon as
// anything names it.
type Edge struct {
	From     ID       `json:"from"`
	Relation Relation `json:"relation"`
	To       ID       `json:"to"`
}

// Read says that somebody viewed or queried a node.
type Read struct {
	Node ID `json:"node"`
	// Person may be empty: such a read keeps the node off the list of the unread, but is no reader.
	Person ID        `json:"person,omitempty"`
	At     time.Time `json:"at"`
	// Count defaults to 1.
	Count int `json:"count,omitempty"`
}
