package survey

import (
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/internal/catalog"
	"github.com/noctua-metrics/noctua/internal/catalog/ingest"
)

// Owners returns those that the YAML names, spelt as it has them. One whose name ends in "team" is a team.
func Owners(project *configs.Project) catalog.Snapshot {
	snapshot := catalog.Snapshot{Origin: catalog.OwnersOrigin, Precedence: ingest.GuessedPrecedence - 1}
	add := func(d *configs.Definition) {
		name := strings.TrimLeft(strings.TrimSpace(d.Owner), "@")
		switch id := catalog.PersonID(name); {
		case strings.HasSuffix(id.Key(), " team"):
			snapshot.Nodes = append(snapshot.Nodes, catalog.Node{ID: catalog.NewID(catalog.Team, name), Name: name})
		case id.Key() != name:
			snapshot.Nodes = append(snapshot.Nodes, catalog.Node{ID: id, Name: name})
		}
	}
	for _, source := range project.Sources.All() {
		add(&source.Definition)
		for _, dimension := range source.Dimensions.All() {
			add(&dimension.Definition)
		}
	}
	for _, metric := range project.Metrics.All() {
		add(&metric.Definition)
	}
	for _, experiment := range project.Experiments.All() {
		add(&experiment.Definition)
	}
	for _, report := range project.Reports.All() {
		add(&report.Definition)
	}
	return snapshot
}
