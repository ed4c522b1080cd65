package sqlport

import (
	"context"

	"github.com/noctua-metrics/noctua/internal/sqlport/pgsql"
)

// newCatalog returns what answers statements about the catalog.
func newCatalog() pgsql.Catalog { return noCatalog{} }

type noCatalog struct{}

func (noCatalog) Prepare(context.Context, *pgsql.Session, pgsql.Statement) (*pgsql.Prepared, error) {
	return nil, pgsql.Errorf(pgsql.NotSupported, "this port answers only statements about metrics, reports and scorecards")
}

func (noCatalog) Close() {}
