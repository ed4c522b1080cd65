-- PostgreSQL's catalog, as far as clients read it. It rests on the four tables that database.go fills.

CREATE TABLE pg.pg_namespace AS SELECT oid::BIGINT AS oid, nspname, 10::BIGINT AS nspowner, NULL::TEXT[] AS nspacl
FROM (VALUES (11, 'pg_catalog'), (2200, 'public'), (13000, 'information_schema')) AS n(oid, nspname);

CREATE TABLE pg.pg_database AS SELECT 5::BIGINT AS oid, database AS datname, 10::BIGINT AS datdba, 6 AS encoding, 'c' AS datlocprovider,
  false AS datistemplate, true AS datallowconn, -1 AS datconnlimit, 1663::BIGINT AS dattablespace, 'C' AS datcollate, 'C' AS datctype,
  NULL::TEXT AS daticulocale, NULL::TEXT AS daticurules, NULL::TEXT[] AS datacl
FROM visit;

CREATE TABLE pg.pg_roles AS SELECT 10::BIGINT AS oid, visitor AS rolname, false AS rolsuper, true AS rolinherit, false AS rolcreaterole,
  false AS rolcreatedb, true AS rolcanlogin, false AS rolreplication, -1 AS rolconnlimit, NULL::TIMESTAMP AS rolvaliduntil, false AS rolbypassrls
FROM visit;

CREATE TABLE pg.pg_user AS SELECT visitor AS usename, 10::BIGINT AS usesysid, false AS usecreatedb, false AS usesuper FROM visit;

CREATE TABLE pg.pg_tablespace AS SELECT 1663::BIGINT AS oid, 'pg_default' AS spcname, 10::BIGINT AS spcowner;

CREATE TABLE pg.pg_class AS SELECT oid, name AS relname, 2200::BIGINT AS relnamespace, 0::BIGINT AS reltype, 0::BIGINT AS reloftype,
  10::BIGINT AS relowner, 0::BIGINT AS relam, 0::BIGINT AS reltablespace, 0 AS relpages, -1::DOUBLE AS reltuples, 0::BIGINT AS reltoastrelid,
  false AS relhasindex, false AS relisshared, 'p' AS relpersistence, 'r' AS relkind, width AS relnatts, 0 AS relchecks, false AS relhasrules,
  false AS relhastriggers, false AS relhassubclass, false AS relrowsecurity, false AS relforcerowsecurity, true AS relispopulated,
  'd' AS relreplident, false AS relispartition, NULL::TEXT[] AS relacl, NULL::TEXT[] AS reloptions, NULL::TEXT AS relpartbound
FROM relations;

CREATE TABLE pg.pg_type AS SELECT oid, name AS typname, 11::BIGINT AS typnamespace, 10::BIGINT AS typowner, size AS typlen, 'b' AS typtype,
  category AS typcategory, true AS typisdefined, ',' AS typdelim, 0::BIGINT AS typrelid, element AS typelem, list AS typarray,
  CASE WHEN element = 0 THEN name || 'in' ELSE 'array_in' END AS typinput,
  CASE WHEN element = 0 THEN name || 'recv' ELSE 'array_recv' END AS typreceive, false AS typnotnull, 0::BIGINT AS typbasetype,
  -1 AS typtypmod, 0 AS typndims, 0::BIGINT AS typcollation, NULL::TEXT AS typdefault, NULL::TEXT[] AS typacl
FROM types;

CREATE TABLE pg.pg_attribute AS SELECT relation AS attrelid, f.name AS attname, type AS atttypid, size AS attlen, place AS attnum,
  -1 AS atttypmod, 0 AS attndims, CASE WHEN size < 0 THEN 'x' ELSE 'p' END AS attstorage, '' AS attcompression, false AS attnotnull,
  false AS atthasdef, '' AS attidentity, '' AS attgenerated, false AS attisdropped, true AS attislocal, 0 AS attinhcount, -1 AS attstattarget,
  0::BIGINT AS attcollation, NULL::TEXT[] AS attacl, NULL::TEXT[] AS attoptions, NULL::TEXT[] AS attfdwoptions
FROM fields f JOIN types t ON t.oid = f.type ORDER BY relation, place;

CREATE TABLE pg.pg_description AS
SELECT oid AS objoid, 1259::BIGINT AS classoid, 0 AS objsubid, description FROM relations WHERE description <> ''
UNION ALL SELECT relation, 1259, place, description FROM fields WHERE description <> '';

CREATE TABLE pg.pg_tables AS SELECT 'public' AS schemaname, name AS tablename, visitor AS tableowner, NULL::TEXT AS tablespace,
  false AS hasindexes, false AS hasrules, false AS hastriggers, false AS rowsecurity
FROM relations, visit;

CREATE TABLE info.schemata AS SELECT database AS catalog_name, nspname AS schema_name, visitor AS schema_owner FROM pg.pg_namespace, visit;

CREATE TABLE info.tables AS SELECT database AS table_catalog, 'public' AS table_schema, name AS table_name, 'BASE TABLE' AS table_type,
  'NO' AS is_insertable_into, 'NO' AS is_typed
FROM relations, visit;

CREATE TABLE info.columns AS SELECT database AS table_catalog, 'public' AS table_schema, r.name AS table_name, f.name AS column_name,
  place AS ordinal_position, NULL::TEXT AS column_default, 'YES' AS is_nullable, t.label AS data_type,
  NULL::INTEGER AS character_maximum_length, CASE t.name WHEN 'text' THEN 1073741824 END AS character_octet_length,
  CASE t.name WHEN 'float8' THEN 53 WHEN 'int8' THEN 64 WHEN 'int4' THEN 32 END AS numeric_precision,
  CASE category WHEN 'N' THEN 2 END AS numeric_precision_radix, CASE WHEN t.name IN ('int4', 'int8') THEN 0 END AS numeric_scale,
  CASE t.name WHEN 'date' THEN 0 WHEN 'timestamp' THEN 6 END AS datetime_precision, NULL::TEXT AS collation_name, NULL::TEXT AS domain_name,
  database AS udt_catalog, 'pg_catalog' AS udt_schema, t.name AS udt_name, 'NO' AS is_identity, 'NEVER' AS is_generated, 'NO' AS is_updatable
FROM fields f JOIN relations r ON r.oid = f.relation JOIN types t ON t.oid = f.type, visit ORDER BY relation, place;

-- The port has none of what these list.

CREATE TABLE pg.pg_am (oid BIGINT, amname TEXT, amtype TEXT);
CREATE TABLE pg.pg_attrdef (oid BIGINT, adrelid BIGINT, adnum INTEGER, adbin TEXT);
CREATE TABLE pg.pg_auth_members (roleid BIGINT, member BIGINT, grantor BIGINT, admin_option BOOLEAN);
CREATE TABLE pg.pg_available_extensions (name TEXT, default_version TEXT, comment TEXT);
CREATE TABLE pg.pg_collation (oid BIGINT, collname TEXT, collnamespace BIGINT);
CREATE TABLE pg.pg_constraint (oid BIGINT, conname TEXT, connamespace BIGINT, contype TEXT, condeferrable BOOLEAN, condeferred BOOLEAN,
  convalidated BOOLEAN, connoinherit BOOLEAN, conislocal BOOLEAN, coninhcount INTEGER,
  conrelid BIGINT, contypid BIGINT, conindid BIGINT, conparentid BIGINT, confrelid BIGINT, confupdtype TEXT,
  confdeltype TEXT, confmatchtype TEXT, conkey INTEGER[], confkey INTEGER[], conbin TEXT);
CREATE TABLE pg.pg_depend (classid BIGINT, objid BIGINT, objsubid INTEGER, refclassid BIGINT, refobjid BIGINT, refobjsubid INTEGER, deptype TEXT);
CREATE TABLE pg.pg_enum (oid BIGINT, enumtypid BIGINT, enumsortorder DOUBLE, enumlabel TEXT);
CREATE TABLE pg.pg_extension (oid BIGINT, extname TEXT, extnamespace BIGINT, extversion TEXT);
CREATE TABLE pg.pg_foreign_table (ftrelid BIGINT, ftserver BIGINT, ftoptions TEXT[]);
CREATE TABLE pg.pg_index (indexrelid BIGINT, indrelid BIGINT, indnatts INTEGER, indnkeyatts INTEGER, indisunique BOOLEAN,
  indnullsnotdistinct BOOLEAN, indisprimary BOOLEAN, indisexclusion BOOLEAN, indisclustered BOOLEAN, indisvalid BOOLEAN, indisreplident BOOLEAN,
  indkey INTEGER[], indclass BIGINT[], indoption INTEGER[], indexprs TEXT, indpred TEXT);
CREATE TABLE pg.pg_indexes (schemaname TEXT, tablename TEXT, indexname TEXT, tablespace TEXT, indexdef TEXT);
CREATE TABLE pg.pg_inherits (inhrelid BIGINT, inhparent BIGINT, inhseqno INTEGER, inhdetachpending BOOLEAN);
CREATE TABLE pg.pg_matviews (schemaname TEXT, matviewname TEXT, matviewowner TEXT, definition TEXT);
CREATE TABLE pg.pg_opclass (oid BIGINT, opcname TEXT, opcdefault BOOLEAN);
CREATE TABLE pg.pg_policy (oid BIGINT, polname TEXT, polrelid BIGINT, polcmd TEXT, polpermissive BOOLEAN, polroles BIGINT[], polqual TEXT, polwithcheck TEXT);
CREATE TABLE pg.pg_proc (oid BIGINT, proname TEXT, pronamespace BIGINT, proowner BIGINT, prokind TEXT, proretset BOOLEAN, prorettype BIGINT,
  proargtypes BIGINT[], proallargtypes BIGINT[], proargmodes TEXT[], proargnames TEXT[]);
CREATE TABLE pg.pg_publication (oid BIGINT, pubname TEXT, puballtables BOOLEAN);
CREATE TABLE pg.pg_publication_namespace (oid BIGINT, pnpubid BIGINT, pnnspid BIGINT);
CREATE TABLE pg.pg_publication_rel (oid BIGINT, prpubid BIGINT, prrelid BIGINT, prqual TEXT, prattrs INTEGER[]);
CREATE TABLE pg.pg_range (rngtypid BIGINT, rngsubtype BIGINT, rngmultitypid BIGINT);
CREATE TABLE pg.pg_sequence (seqrelid BIGINT, seqtypid BIGINT, seqstart BIGINT, seqincrement BIGINT, seqmax BIGINT, seqmin BIGINT, seqcache BIGINT, seqcycle BOOLEAN);
CREATE TABLE pg.pg_shdescription (objoid BIGINT, classoid BIGINT, description TEXT);
CREATE TABLE pg.pg_statistic_ext (oid BIGINT, stxrelid BIGINT, stxname TEXT, stxnamespace BIGINT, stxstattarget INTEGER, stxkeys INTEGER[], stxkind TEXT[]);
CREATE TABLE pg.pg_trigger (oid BIGINT, tgrelid BIGINT, tgname TEXT, tgenabled TEXT, tgisinternal BOOLEAN);
CREATE TABLE pg.pg_views (schemaname TEXT, viewname TEXT, viewowner TEXT, definition TEXT);
CREATE TABLE info.views (table_catalog TEXT, table_schema TEXT, table_name TEXT, view_definition TEXT);
CREATE TABLE info.routines (routine_catalog TEXT, routine_schema TEXT, routine_name TEXT, routine_type TEXT, specific_name TEXT, data_type TEXT);
CREATE TABLE info.table_constraints (constraint_catalog TEXT, constraint_schema TEXT, constraint_name TEXT, table_catalog TEXT,
  table_schema TEXT, table_name TEXT, constraint_type TEXT);
CREATE TABLE info.key_column_usage (constraint_catalog TEXT, constraint_schema TEXT, constraint_name TEXT, table_catalog TEXT,
  table_schema TEXT, table_name TEXT, column_name TEXT, ordinal_position INTEGER, position_in_unique_constraint INTEGER);
CREATE TABLE info.constraint_column_usage (table_catalog TEXT, table_schema TEXT, table_name TEXT, column_name TEXT,
  constraint_catalog TEXT, constraint_schema TEXT, constraint_name TEXT);
CREATE TABLE info.referential_constraints (constraint_catalog TEXT, constraint_schema TEXT, constraint_name TEXT, unique_constraint_catalog TEXT,
  unique_constraint_schema TEXT, unique_constraint_name TEXT, match_option TEXT, update_rule TEXT, delete_rule TEXT);
