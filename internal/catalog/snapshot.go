package catalog

import (
	"fmt"
	"time"
)

// ProjectOrigin is the origin of what the project's YAML defines. It comes before all others, Access.Allows
// decides who sees its definitions, and their description, tags and owners cannot be edited here.
const ProjectOrigin = "project"

// Snapshot is what one origin says.
type Snapshot struct {
	// Origin names where it is from, for people to read: "dbt:jaffle_shop".
	Origin string
	// Precedence settles whose value shows where origins differ: the higher, and then the first by name.
	Precedence int
	// Nodes may repeat an ID, as copies in several clusters do. They are merged, the later winning.
	Nodes []Node
	// Edges belong to the origin's record of their From node, which need not be among Nodes.
	Edges []Edge
	// Reads are history, so they outlast the snapshot. They are summed by node, person and day, and a sum replaces
	// a smaller one of the same origin: importing a log twice counts it once.
	Reads []Read
}

// Update changes part of what an origin says. The fields that a node has replace those that it had, the
// others stay, and edges are added.
type Update struct {
	Snapshot
	// Relink lists nodes whose earlier edges, those that have it as From, are dropped first.
	Relink []ID
	// Remove lists nodes that the origin no longer has.
	Remove []ID
}

// Outcome counts what an import did.
type Outcome struct {
	Origin    string `json:"origin"`
	Added     int    `json:"added"`
	Changed   int    `json:"changed"`
	Removed   int    `json:"removed"`
	Unchanged int    `json:"unchanged"`
	// Kinds counts the nodes given, columns among them.
	Kinds map[Kind]int `json:"kinds"`
	Edges int          `json:"edges"`
	Reads int          `json:"reads"`
}

// MassRemoval refuses a snapshot that lacks much of what its origin had, as that of a failed export would.
type MassRemoval struct {
	Origin string
	// What is "entries" or "columns".
	What        string
	Removed, Of int
	Examples    []ID
}

func (e *MassRemoval) Error() string {
	return fmt.Sprintf("this would remove %d of the %d %s from %s, such as %s, so nothing was changed; if they are really gone, use --force",
		e.Removed, e.Of, e.What, e.Origin, e.Examples[0])
}

// Origin is somewhere that the catalog has been filled from.
type Origin struct {
	Name  string    `json:"name"`
	At    time.Time `json:"at"`
	Nodes int       `json:"nodes"`
}

// OwnersOrigin spells the owners that the project names. It is apart from ProjectOrigin, which would outrank a list of people.
const OwnersOrigin = "owners"
