package survey

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/catalog/ingest"
	"github.com/noctua-metrics/noctua/metrics"
)

// WarehouseKind starts the origin of each database's listing.
const WarehouseKind = "warehouse"

// matches reports whether a schema is one of those that patterns name, as `schema` or `database.schema`.
func matches(patterns []string, schema engine.Schema) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		name := schema.Name
		if strings.Contains(pattern, ".") {
			name = schema.Database + "." + name
		}
		ok, _ := path.Match(strings.ToLower(strings.ReplaceAll(pattern, `"`, "")), strings.ToLower(name))
		return ok
	})
}

// Databases lists those that hold any of the schemas which the project wants listed.
func Databases(ctx context.Context, model *metrics.Model) ([]string, error) {
	names, err := model.Engine.Databases(ctx)
	patterns := model.Project.Catalog.Schemas
	return slices.DeleteFunc(names, func(name string) bool {
		return patterns != nil && !slices.ContainsFunc(patterns, func(pattern string) bool {
			database, _, isQualified := strings.Cut(pattern, ".")
			return !isQualified || matches([]string{database}, engine.Schema{Name: name})
		})
	}), err
}

// Database returns the tables and views of one of the warehouse's databases, with their comments.
func Database(ctx context.Context, model *metrics.Model, database string) (catalog.Snapshot, error) {
	snapshot := catalog.Snapshot{Origin: ingest.Origin(WarehouseKind, database), Precedence: ingest.WarehousePrecedence}
	project, e := model.Project, model.Engine
	schemas, err := e.Schemas(ctx, database)
	if err != nil {
		return snapshot, err
	}
	var clusters []string
	if address, err := url.Parse(project.Engine.Value); err == nil {
		clusters = []string{address.Host}
	}
	for i, schema := range schemas {
		if wanted := project.Catalog.Schemas; wanted != nil && !matches(wanted, schema) || matches([]string{project.Scratch.Value}, schema) {
			continue
		}
		e.Progress("Listing "+database, int64(i), int64(len(schemas)))
		tables, err := e.Tables(ctx, schema)
		if err != nil {
			return snapshot, fmt.Errorf("schema %s: %w", schema.Name, err)
		}
		home := ingest.Home{Platform: Home(project).Platform, Database: database, Schema: schema.Name}
		for _, table := range tables {
			node := listedNode(home, table)
			if node.Clusters = clusters; matches(project.Catalog.Profile, schema) {
				if opened, err := e.OpenTable(ctx, schema.TableSQL(table.Name), project.Timezone); err == nil {
					_ = (&profiler{ctx: ctx, engine: e, table: opened, source: &configs.Source{}, zone: project.Timezone}).profile(&node) // it is listed all the same
				}
			}
			snapshot.Nodes = append(snapshot.Nodes, node)
		}
	}
	snapshot.Edges = viewEdges(ingest.Home{Platform: Home(project).Platform, Database: database, Schema: Home(project).Schema}, snapshot.Nodes)
	return snapshot, ctx.Err()
}

func listedNode(home ingest.Home, table *engine.Listed) catalog.Node {
	id, _ := home.Table(catalog.Quote(table.Name))
	node := catalog.Node{ID: id, Name: table.Name, Description: table.Comment, Definition: strings.TrimSpace(table.SQL), AllColumns: len(table.Columns) > 0}
	if table.Kind != "TABLE" || table.Rows != nil {
		node.Properties = map[string]string{"Type": strings.ToLower(table.Kind)}
	}
	if table.Rows != nil { // which must not pass for a count
		node.Properties["Estimated rows"] = fmt.Sprint(*table.Rows)
	}
	for _, column := range table.Columns {
		node.Columns = append(node.Columns, catalog.Column{Name: column.Name, Type: column.Type, Description: column.Comment})
	}
	return node
}

// viewEdges leads from a database's views to the tables that they read. A name with no schema was found on a
// search path, so it leads to every table that it can mean: none that is closed may be missed.
func viewEdges(usual ingest.Home, nodes []catalog.Node) (edges []catalog.Edge) {
	home, named := ingest.Home{Platform: usual.Platform, Database: usual.Database}, map[string][]catalog.ID{}
	for _, node := range nodes {
		named[node.Name] = append(named[node.Name], node.ID)
	}
	for _, view := range nodes {
		for _, statement := range ingest.Statements(view.Definition) {
			for _, name := range statement.Reads {
				input, isFull := home.Table(name)
				inputs := []catalog.ID{input}
				if !isFull {
					inputs = named[strings.Join(input.Parts(), ".")]
				}
				if !isFull && inputs == nil { // its schema is not listed
					input, _ = usual.Table(name)
					inputs = []catalog.ID{input}
				}
				for _, input := range inputs {
					if input != view.ID {
						edges = append(edges, catalog.Edge{From: view.ID, Relation: catalog.DerivedFrom, To: input})
					}
				}
			}
		}
	}
	return edges
}

// WriteComment makes a description the comment of a table that a listing found.
func WriteComment(ctx context.Context, e *engine.Engine, id catalog.ID, description string) error {
	parts := id.Parts()
	if len(parts) != 3 {
		return fmt.Errorf("%s is no table of the warehouse", id)
	}
	return e.Comment(ctx, engine.Schema{Database: parts[0], Name: parts[1]}, parts[2], description)
}
