package survey

import (
	"path/filepath"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
	"github.com/noctua-metrics/noctua/engine/warehouse"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/catalog/ingest"
)

// Home returns where a project's own tables are. It is empty on the embedded engine.
func Home(project *configs.Project) (home ingest.Home) {
	if remote, err := warehouse.Open(project.Engine.Value); err == nil {
		home.Platform = remote.Kind()
		home.Database, home.Schema = remote.Location()
	}
	return home
}

// tableOf returns the table or the files that a source is, or nothing for a query.
func tableOf(project *configs.Project, source *configs.Source) (node catalog.Node) {
	switch {
	case source.Table.IsSet():
		node.ID, _ = Home(project).Table(source.Table.Value)
	case source.File.IsSet():
		path := source.File.Value
		for node.Name = filepath.Base(path); strings.ContainsAny(filepath.Base(path), "*?[{"); node.Name = filepath.Base(path) + "/" + node.Name {
			path = filepath.Dir(path)
		}
		sheet := ""
		if source.Sheet != "" {
			sheet = " (" + engine.FoldName(source.Sheet) + ")"
		}
		node.ID, node.Name = ingest.FileID(project.Dir, source.File.Value+sheet), node.Name+sheet
	}
	return node
}

// TablesNamed returns the warehouse's tables that a source names, as it spells them.
func TablesNamed(project *configs.Project, source *configs.Source) (names []string) {
	if source.Table.IsSet() {
		return []string{source.Table.Value}
	}
	for _, statement := range ingest.Statements(source.SQL.Value) {
		for _, name := range statement.Reads {
			if _, isSource := project.Sources.Get(strings.Trim(name, `"`)); !isSource && project.Engine.IsSet() {
				names = append(names, name)
			}
		}
	}
	return names
}
