package scaffold

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/noctua-metrics/noctua/configs"
	"github.com/noctua-metrics/noctua/engine"
)

// openTables makes a source of each of the warehouse's tables.
func (d *drafter) openTables() error {
	var faults []error
	for _, name := range d.Tables {
		table, err := d.engine.OpenTable(d.ctx, name, d.Reading.Zone)
		switch {
		case d.engine.IsOwn(d.ctx, err):
			return err
		case errors.Is(err, engine.ErrTableName):
			faults = append(faults, fmt.Errorf("%s: %w; write schema.name or catalog.schema.name", name, err))
		case err != nil:
			faults = append(faults, fmt.Errorf("%s: %w", name, err))
		case !slices.ContainsFunc(d.sources, func(s *source) bool { return s.table.From(alias) == table.From(alias) }):
			d.sources = append(d.sources, &source{stored: table.Label, table: table})
		}
	}
	return errors.Join(faults...)
}

// origin returns the path that a source is named after. A table's schema stands as its folder.
func (s *source) origin() string {
	if s.stored == "" {
		return s.files.Pattern
	}
	return strings.NewReplacer(".", "/", `"`, "").Replace(s.stored)
}

const warehouseVariable = "WAREHOUSE_URL"

// nameWarehouse gives the YAML a variable that holds the URL, or else the URL itself unless it has a secret.
func (d *drafter) nameWarehouse() {
	if d.Warehouse == "" {
		return
	}
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		if name, value, _ := strings.Cut(entry, "="); value == d.Warehouse && name != "_" {
			d.engineValue = "${" + name + "}"
			return
		}
	}
	if d.engineValue = scalar(d.Warehouse); configs.HasSecret(d.Warehouse) {
		d.engineValue = "${" + warehouseVariable + "}"
		d.cautions = append(d.cautions, "The warehouse's URL holds a secret, so it is not in the file. Set the environment variable "+warehouseVariable+" to it.")
	}
}
