package dialect

// Sign is a sure way to tell that one kind of table has changed.
type Sign struct {
	// Probe (table, its name as text, its name without the closing quote) fails or has no row for another
	// kind. Otherwise it gives a text that changes when any row does, and one for what rows do not show.
	Probe Form
	// Stamp (alias) is an aggregate whose text, with their count, changes when a group's rows do. With
	// none, that takes a Checksum of all their values.
	Stamp Form
}

const icebergSnapshot = `SELECT CAST(r.snapshot_id AS VARCHAR), '' FROM %[3]s$refs" AS r JOIN %[3]s$snapshots" AS s ON r.snapshot_id = s.snapshot_id WHERE r.name = 'main'`

var trinoSigns = []Sign{
	// Iceberg's files never change, and are whole for as long as there are no files of deletions.
	{icebergSnapshot + ` AND element_at(s.summary, 'total-delete-files') = '0'`, `to_hex(checksum(%[1]s."$path"))`},
	{icebergSnapshot, ""},
	{
		`SELECT CAST(count(*) AS VARCHAR) || coalesce(to_hex(checksum(ROW("$path", "$file_size", "$file_modified_time"))), ''), '' FROM %[1]s`,
		`to_hex(checksum(ROW(%[1]s."$path", %[1]s."$file_size", %[1]s."$file_modified_time")))`,
	},
}

// An equal snapshot sees the same transactions, in whatever table. The statistics' counters would be
// cheaper on a busy server, but they lag and can be reset. Every write gives a row a new xmin; a foreign
// table has none, and renaming a column or an enum's value writes no row.
var postgresSigns = []Sign{{
	`SELECT CAST(pg_current_snapshot() AS TEXT) || CAST(pg_postmaster_start_time() AS TEXT), md5(concat(c.oid,
  (SELECT string_agg(concat(a.attnum, ' ', a.attname, ' ', (SELECT string_agg(enumlabel, ',' ORDER BY oid) FROM pg_enum WHERE enumtypid = a.atttypid)), ';' ORDER BY a.attnum)
    FROM pg_attribute AS a WHERE a.attrelid = c.oid AND a.attnum > 0)))
FROM pg_class AS c WHERE c.oid = to_regclass(%[2]s) AND c.relkind IN ('r', 'm', 'p') AND NOT c.relrowsecurity
  AND NOT (c.relhassubclass AND EXISTS (SELECT FROM pg_inherits AS i JOIN pg_class AS f ON f.oid = i.inhrelid WHERE f.relkind = 'f'))`,
	`CAST(sum(hashtidextended(%[1]s.ctid, CAST(CAST(%[1]s.xmin AS TEXT) AS BIGINT))) AS VARCHAR)`,
}}
