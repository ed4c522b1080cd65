package engine

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/noctua-metrics/noctua/engine/duckdb"
	"github.com/noctua-metrics/noctua/engine/warehouse"
)

// Backend is what runs an engine's SQL.
type Backend interface {
	// Query gives a query's rows in order. A batch is valid only until each returns.
	Query(ctx context.Context, sql string, each func(arrow.RecordBatch) error) error
	// Describe returns a query's columns without running it. Their types go by DuckDB's names.
	Describe(ctx context.Context, sql string) ([]warehouse.Field, error)
}

type embedded struct{ *duckdb.DB }

func (db embedded) Describe(ctx context.Context, sql string) (fields []warehouse.Field, err error) {
	err = db.Query(ctx, "DESCRIBE "+sql, func(batch arrow.RecordBatch) error {
		for index := range int(batch.NumRows()) {
			row := Row{batch, index}
			fields = append(fields, warehouse.Field{Name: row.Text(0), Type: row.Text(1), Native: row.Text(1)})
		}
		return nil
	})
	return fields, err
}
