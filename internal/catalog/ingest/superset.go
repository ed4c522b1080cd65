package ingest

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/noctua-metrics/noctua/internal/catalog"
)

// supersetAsset is any file of an export. Each kind has some of the fields.
type supersetAsset struct {
	UUID, Description    string
	Tags                 []string
	CertifiedBy          string `yaml:"certified_by"`
	CertificationDetails string `yaml:"certification_details"`

	DashboardTitle string `yaml:"dashboard_title"`
	Slug           string
	Published      *bool
	Position       map[string]any

	SliceName   string `yaml:"slice_name"`
	VizType     string `yaml:"viz_type"`
	DatasetUUID string `yaml:"dataset_uuid"`

	TableName            string `yaml:"table_name"`
	Catalog, Schema, SQL string
	DatabaseUUID         string `yaml:"database_uuid"`
	Columns              []struct {
		Name                          string `yaml:"column_name"`
		Type, Description, Expression string
	}

	URI string `yaml:"sqlalchemy_uri"`

	file string
}

const (
	maxAssetBytes  = 4 << 20
	maxExportBytes = 2 << 30
)

// extractSuperset reads the zip that Superset exports, or the folder that it unpacks to.
func extractSuperset(b *batch) error {
	root := b.request.Path
	info, err := os.Stat(root)
	if err != nil {
		return b.fileFault(root, err)
	}
	files := os.DirFS(root)
	if !info.IsDir() {
		if !info.Mode().IsRegular() {
			return b.fileFault(root, errors.New("it is not a regular file"))
		}
		archive, err := zip.OpenReader(root)
		if err != nil {
			return b.fileFault(root, fmt.Errorf("%w; name the zip that Superset exports, or the folder that it unpacks to", err))
		}
		defer archive.Close() //nolint:errcheck // only read
		for _, file := range archive.File {
			file.Name = strings.ReplaceAll(file.Name, `\`, "/") // as some Windows tools write them
		}
		files = archive
	}
	assets, err := b.readAssets(files)
	if err != nil {
		return err
	} else if len(assets) == 0 {
		return b.fileFault(root, errors.New("it has no folder of dashboards, charts or datasets, so it is no export of Superset's"))
	}
	homes, tables := map[string]Home{}, map[string][]catalog.ID{}
	for _, database := range assets["databases"] {
		homes[database.UUID] = homeOfURI(database.URI)
	}
	for _, dataset := range assets["datasets"] {
		tables[dataset.UUID] = b.addDataset(dataset, homes[dataset.DatabaseUUID])
	}
	for _, chart := range assets["charts"] {
		node := b.supersetNode(catalog.Chart, chart, chart.SliceName, "/explore/?slice_id=", "")
		node.Properties = properties("Type", chart.VizType)
		b.Nodes = append(b.Nodes, node)
		for _, table := range tables[chart.DatasetUUID] {
			b.edge(node.ID, catalog.DerivedFrom, table)
		}
	}
	for _, dashboard := range assets["dashboards"] {
		b.addDashboard(dashboard)
	}
	return nil
}

// exportFolder is an export's own, and those that people put around it, which may be named "dashboards" too.
var exportFolder = regexp.MustCompile(`^.*_export_\d{8}T\d{6}[^/]*/`)

func (b *batch) readAssets(files fs.FS) (map[string][]*supersetAsset, error) {
	assets, room := map[string][]*supersetAsset{}, maxExportBytes
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		place := b.label(b.request.Path) + "/" + name
		folders := strings.Split(path.Dir(exportFolder.ReplaceAllString(name, "")), "/")
		kind := slices.IndexFunc(folders, func(folder string) bool {
			return slices.Contains([]string{"databases", "datasets", "charts", "dashboards"}, folder)
		})
		if err = cmp.Or(b.ctx.Err(), err); err != nil {
			return &Fault{place, err}
		} else if ending := strings.ToLower(path.Ext(name)); !entry.Type().IsRegular() || kind < 0 || strings.HasPrefix(entry.Name(), ".") || ending != ".yaml" && ending != ".yml" {
			return nil
		}
		file, err := files.Open(name)
		if err != nil {
			return &Fault{place, err}
		}
		defer file.Close() //nolint:errcheck // only read
		asset := &supersetAsset{file: name}
		data, err := readWhole(file, maxAssetBytes)
		if room -= len(data); room < 0 {
			err = fmt.Errorf("the export holds more than %d GB, %w; export it in parts", maxExportBytes>>30, ErrTooLarge)
		} else if err == nil {
			err = yaml.Unmarshal(data, asset)
		}
		if err == nil && asset.UUID == "" {
			err = errors.New("it has no `uuid`; export it again")
		}
		if err != nil {
			return &Fault{place, err}
		}
		assets[folders[kind]] = append(assets[folders[kind]], asset)
		b.found[folders[kind]]++
		return nil
	})
	return assets, err
}

// homeOfURI reads SQLAlchemy's form. Nothing else of it is kept, since it can hold a password.
func homeOfURI(uri string) Home {
	scheme, rest, _ := strings.Cut(uri, "://")
	rest, _, _ = strings.Cut(rest[strings.LastIndexByte(rest, '@')+1:], "?")
	parts := append(strings.Split(rest, "/"), "", "")
	switch platform := catalog.Platform(scheme); platform {
	case "bigquery":
		return Home{platform, parts[0], parts[1]}
	case "duckdb", "sqlite": // a file, which DuckDB names its database after
		return Home{platform, strings.TrimSuffix(path.Base(rest), path.Ext(rest)), "main"}
	default:
		return Home{platform, parts[1], parts[2]}
	}
}

// addDataset returns the tables behind a dataset: its own, or those that its query reads.
func (b *batch) addDataset(dataset *supersetAsset, home Home) (tables []catalog.ID) {
	home.Database, home.Schema = cmp.Or(dataset.Catalog, home.Database), cmp.Or(dataset.Schema, home.Schema)
	if strings.TrimSpace(dataset.SQL) == "" && dataset.TableName != "" {
		node := catalog.Node{ID: b.table(home, partSQL(b.home(home).Platform, dataset.TableName)), Description: dataset.Description}
		for _, column := range dataset.Columns {
			if column.Expression == "" && column.Name != "" {
				node.Columns = append(node.Columns, catalog.Column{Name: column.Name, Type: column.Type, Description: column.Description})
			}
		}
		b.Nodes = append(b.Nodes, node)
		return []catalog.ID{node.ID}
	}
	for _, statement := range Statements(dataset.SQL) {
		for _, name := range statement.Reads {
			tables = append(tables, b.table(home, name))
			b.Nodes = append(b.Nodes, catalog.Node{ID: tables[len(tables)-1]})
		}
	}
	return tables
}

// An export names a file after its asset's title and number, which is all that it tells of the number.
var assetNumber = regexp.MustCompile(`(?i)(?:_|/)(\d+)\.ya?ml$`)

func (b *batch) supersetNode(kind catalog.Kind, asset *supersetAsset, name, page, key string) catalog.Node {
	node := catalog.Node{ID: catalog.NewID(kind, "superset", asset.UUID), Name: name, Description: asset.Description, Tags: asset.Tags, Platform: "superset"}
	if asset.CertifiedBy != "" {
		node.Status, node.StatusNote = catalog.Certified, strings.TrimSpace("By "+asset.CertifiedBy+". "+asset.CertificationDetails)
	}
	if number := assetNumber.FindStringSubmatch(asset.file); key == "" && number != nil {
		key = number[1]
	}
	if b.request.URL != "" && key != "" {
		node.URL = strings.TrimSuffix(b.request.URL, "/") + page + url.PathEscape(key)
	}
	return node
}

func (b *batch) addDashboard(dashboard *supersetAsset) {
	node := b.supersetNode(catalog.Dashboard, dashboard, dashboard.DashboardTitle, "/superset/dashboard/", dashboard.Slug)
	if node.URL != "" {
		node.URL += "/"
	}
	if dashboard.Published != nil && !*dashboard.Published {
		node.Properties = properties("State", "draft")
	}
	b.Nodes = append(b.Nodes, node)
	for _, key := range slices.Sorted(maps.Keys(dashboard.Position)) {
		part, _ := dashboard.Position[key].(map[string]any)
		meta, _ := part["meta"].(map[string]any)
		if uuid, _ := meta["uuid"].(string); part["type"] == "CHART" && uuid != "" {
			b.edge(node.ID, catalog.DerivedFrom, catalog.NewID(catalog.Chart, "superset", uuid))
		}
	}
}
