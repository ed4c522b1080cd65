package dialect

// Listing asks a warehouse what it holds. Its forms take a database as a name, and then that database
// and a schema as texts.
type Listing struct {
	Databases string
	Schemas   Form
	// Tables gives each one's name, kind as COMMENT ON spells it, comment, estimated rows and defining query.
	Tables Form
	// Columns gives table, name, type and comment, with each table's in order.
	Columns Form
}

const postgresRelations = `pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace AND n.nspname = %[3]s
  AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND has_any_column_privilege(c.oid, 'SELECT')`

var postgresListing = Listing{
	Databases: "SELECT CAST(current_database() AS TEXT)",
	Schemas: `SELECT CAST(nspname AS TEXT) FROM pg_namespace
WHERE current_database() = %[2]s AND nspname !~ '^pg_' AND nspname <> 'information_schema' AND has_schema_privilege(oid, 'USAGE') ORDER BY 1`,
	// A table that was never analysed has -1 rows.
	Tables: `SELECT CAST(c.relname AS TEXT) AS name,
  CASE c.relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW' WHEN 'f' THEN 'FOREIGN TABLE' ELSE 'TABLE' END AS kind,
  d.description, CASE WHEN c.reltuples >= 0 AND c.relkind <> 'v' THEN CAST(c.reltuples AS BIGINT) END AS size,
  CASE WHEN c.relkind IN ('v', 'm') THEN pg_get_viewdef(c.oid, true) END AS definition
FROM ` + postgresRelations + `
LEFT JOIN pg_description AS d ON d.objoid = c.oid AND d.classoid = c.tableoid AND d.objsubid = 0`,
	Columns: `SELECT CAST(c.relname AS TEXT), CAST(a.attname AS TEXT), format_type(a.atttypid, a.atttypmod), d.description
FROM ` + postgresRelations + `
JOIN pg_attribute AS a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
LEFT JOIN pg_description AS d ON d.objoid = c.oid AND d.classoid = c.tableoid AND d.objsubid = a.attnum ORDER BY c.oid, a.attnum`,
}

var trinoListing = Listing{
	Databases: "SELECT catalog_name FROM system.metadata.catalogs WHERE connector_name NOT IN ('system', 'jmx') ORDER BY 1",
	Schemas:   "SELECT schema_name FROM %[1]s.information_schema.schemata WHERE schema_name <> 'information_schema' ORDER BY 1",
	Tables: `SELECT t.table_name AS name, IF(t.table_type = 'VIEW', 'VIEW', 'TABLE') AS kind, c.comment, CAST(NULL AS BIGINT) AS size, v.view_definition
FROM %[1]s.information_schema.tables AS t
LEFT JOIN system.metadata.table_comments AS c ON c.catalog_name = %[2]s AND c.schema_name = %[3]s AND c.table_name = t.table_name
LEFT JOIN %[1]s.information_schema.views AS v ON v.table_schema = %[3]s AND v.table_name = t.table_name
WHERE t.table_schema = %[3]s`,
	Columns: "SELECT table_name, column_name, data_type, comment FROM %[1]s.information_schema.columns WHERE table_schema = %[3]s ORDER BY table_name, ordinal_position",
}
