-- Rows of (stage, order, probe, statement). A statement runs unless its probe finds the object in the target.
-- Stage 0 lists what is not carried over, as (kind, name). From stage 5, the table's number stands for the probe.
-- Stages 1 to 4 also have what the roots need, which are objects other than tables.
WITH RECURSIVE
relation AS (
    SELECT c.*, c.oid::regclass::text AS name,
        array_position(ARRAY[:tables]::regclass[], coalesce(pg_partition_root(c.oid), c.oid::regclass))::text AS number
    FROM pg_class c
    WHERE c.relkind IN ('r', 'p') AND coalesce(pg_partition_root(c.oid), c.oid) = ANY (ARRAY[:tables]::regclass[])
),
routine AS (
    SELECT oid, proname, prosrc FROM pg_proc p
    WHERE pronamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace) AND prokind = 'f'
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')
),
edge (class, id, needed_class, needed) AS (
    SELECT classid, objid, refclassid, refobjid FROM pg_depend
    WHERE refclassid <> 'pg_trigger'::regclass  -- a table does not need its constraint trigger's function
    UNION ALL  -- defaults, constraints, indexes and sequences belong to their table or domain
    SELECT refclassid, refobjid, classid, objid FROM pg_depend
    WHERE deptype IN ('a', 'i') AND classid IN ('pg_attrdef'::regclass, 'pg_constraint'::regclass, 'pg_class'::regclass)
    UNION ALL
    SELECT 'pg_type'::regclass, oid, 'pg_class'::regclass, typrelid FROM pg_type WHERE typrelid <> 0
        UNION ALL  -- a sequence that a default names as text is not recorded
    SELECT 'pg_class'::regclass, adrelid, 'pg_class'::regclass, s.oid
    FROM pg_attrdef JOIN relation r ON r.oid = adrelid JOIN pg_class s ON s.relkind = 'S'
        AND substring(pg_get_expr(adbin, adrelid) FROM '^nextval..''([^'']+)''::text') IN (quote_ident(s.relname), s.oid::regclass::text)
    UNION ALL  -- calls inside a function's body are not recorded
    SELECT 'pg_proc'::regclass, caller.oid, 'pg_proc'::regclass, called.oid
    FROM routine caller JOIN routine called ON strpos(caller.prosrc, called.proname) > 0
),
reached (class, id) AS (
    SELECT 'pg_class'::regclass::oid, oid FROM relation
    UNION
    SELECT * FROM unnest('{:classes}'::oid[], '{:roots}'::oid[])
    UNION
    SELECT needed_class, needed FROM reached JOIN edge USING (class, id)
    WHERE EXISTS (TABLE relation) OR class <> 'pg_class'::regclass OR id NOT IN (SELECT oid FROM pg_class WHERE relkind IN ('r', 'p'))
),
needed AS (
    SELECT * FROM reached
    WHERE NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (class, id, 'e'))
),
sequence AS (
    SELECT seqrelid, d.deptype, d.refobjid, d.refobjsubid, format_type(seqtypid, NULL) AS type,
        format('START %s INCREMENT %s MINVALUE %s MAXVALUE %s CACHE %s%s', seqstart, seqincrement, seqmin, seqmax,
               seqcache, CASE WHEN seqcycle THEN ' CYCLE' END) AS options
    FROM pg_sequence LEFT JOIN pg_depend d ON (d.classid, d.objid, d.refclassid) = ('pg_class'::regclass, seqrelid, 'pg_class'::regclass)
),
columns AS (
    SELECT attrelid, string_agg(concat_ws(' ', quote_ident(attname), format_type(atttypid, atttypmod),
        CASE WHEN attcollation <> typcollation THEN 'COLLATE ' || attcollation::regcollation END,
        CASE WHEN attidentity <> '' AND s.seqrelid IS NOT NULL THEN format('GENERATED %s AS IDENTITY (%s)',
                CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, s.options)
            WHEN attgenerated <> '' THEN format('GENERATED ALWAYS AS (%s) %s', pg_get_expr(adbin, adrelid),
                CASE attgenerated WHEN 's' THEN 'STORED' ELSE 'VIRTUAL' END)
            ELSE 'DEFAULT ' || pg_get_expr(adbin, adrelid) END,
        CASE WHEN attnotnull THEN 'NOT NULL' END), ', ' ORDER BY attnum) AS list
    FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
    LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    LEFT JOIN sequence s ON (s.refobjid, s.refobjsubid, s.deptype) = (attrelid, attnum, 'i')
    WHERE attnum > 0 AND NOT attisdropped AND attrelid IN (SELECT id FROM reached WHERE class = 'pg_class'::regclass)
    GROUP BY attrelid
)
SELECT 0, t.oid, 'trigger', tgname::text FROM pg_trigger t JOIN relation r ON r.oid = tgrelid
WHERE NOT tgisinternal AND NOT r.relispartition
UNION ALL
SELECT 0, p.oid, 'row security policy', polname FROM pg_policy p JOIN relation r ON r.oid = polrelid
UNION ALL
SELECT 0, w.oid, 'rule', rulename FROM pg_rewrite w JOIN relation r ON r.oid = ev_class
UNION ALL
SELECT 1, n.oid, format('to_regnamespace(%L)', quote_ident(nspname)), format('CREATE SCHEMA %I', nspname)
FROM reached JOIN pg_namespace n ON (class, id) = ('pg_namespace'::regclass, n.oid)
UNION ALL
SELECT 2, e.oid, format('SELECT oid FROM pg_extension WHERE extname = %L', extname),
    format('CREATE EXTENSION IF NOT EXISTS %I SCHEMA %s', extname, extnamespace::regnamespace)
FROM reached JOIN pg_extension e ON (class, id) = ('pg_extension'::regclass, e.oid)
UNION ALL
SELECT 3, o.oid, format('to_regcollation(%L)', o.oid::regcollation),
    format('CREATE COLLATION %s (provider = %s, locale = %L, deterministic = %s)', o.oid::regcollation,
        CASE collprovider WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
        coalesce(to_jsonb(o) ->> 'colllocale', to_jsonb(o) ->> 'colliculocale', collcollate), collisdeterministic::text)
FROM needed JOIN pg_collation o ON (class, id) = ('pg_collation'::regclass, o.oid)
UNION ALL
SELECT 3, d.oid, format('SELECT oid FROM pg_ts_dict WHERE (dictnamespace, dictname::text) = (to_regnamespace(%L), %L)', dictnamespace::regnamespace, dictname),
    format('CREATE TEXT SEARCH DICTIONARY %s (TEMPLATE = %s.%I%s)', d.oid::regdictionary, tmplnamespace::regnamespace, tmplname, ', ' || dictinitoption)
FROM needed JOIN pg_ts_dict d ON (class, id) = ('pg_ts_dict'::regclass, d.oid) JOIN pg_ts_template m ON m.oid = dicttemplate
UNION ALL
SELECT 4, 0, format('SELECT oid FROM pg_ts_config WHERE (cfgnamespace, cfgname::text) = (to_regnamespace(%L), %L)', cfgnamespace::regnamespace, cfgname),
    format('CREATE TEXT SEARCH CONFIGURATION %s (PARSER = %s.%I)%s', g.oid::regconfig, prsnamespace::regnamespace, prsname,
        (SELECT string_agg(format('; ALTER TEXT SEARCH CONFIGURATION %s ADD MAPPING FOR %I WITH %s', g.oid::regconfig, alias, dictionaries), '')
         FROM ts_token_type(cfgparser), LATERAL (SELECT string_agg(mapdict::regdictionary::text, ', ' ORDER BY mapseqno) AS dictionaries
                                                FROM pg_ts_config_map WHERE (mapcfg, maptokentype) = (g.oid, tokid)) m
         WHERE dictionaries IS NOT NULL))
FROM needed JOIN pg_ts_config g ON (class, id) = ('pg_ts_config'::regclass, g.oid) JOIN pg_ts_parser p ON p.oid = cfgparser
UNION ALL
SELECT 3, seqrelid, format('to_regclass(%L)', seqrelid::regclass),
    format('CREATE SEQUENCE %s AS %s %s', seqrelid::regclass, type, options)
FROM needed JOIN sequence ON (class, id) = ('pg_class'::regclass, seqrelid) WHERE deptype IS DISTINCT FROM 'i'
UNION ALL
SELECT CASE typtype WHEN 'e' THEN 3 ELSE 4 END, t.oid, format('to_regtype(%L)', t.oid::regtype), CASE typtype
    WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s)', t.oid::regtype,
        (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
    WHEN 'r' THEN format('CREATE TYPE %s AS RANGE (subtype = %s)', t.oid::regtype,
        (SELECT rngsubtype::regtype FROM pg_range WHERE rngtypid = t.oid))
    WHEN 'c' THEN format('CREATE TYPE %s AS (%s)', t.oid::regtype, (SELECT list FROM columns WHERE attrelid = typrelid))
    ELSE concat_ws(' ', 'CREATE DOMAIN', t.oid::regtype, 'AS', format_type(typbasetype, typtypmod),
        (SELECT 'COLLATE ' || t.typcollation::regcollation FROM pg_type b WHERE b.oid = t.typbasetype AND b.typcollation <> t.typcollation),
        'DEFAULT ' || pg_get_expr(typdefaultbin, 0), CASE WHEN typnotnull THEN 'NOT NULL' END,
        (SELECT string_agg(format('CONSTRAINT %I %s', conname, replace(pg_get_constraintdef(k.oid), ') NOT VALID', ')')), ' ')
         FROM pg_constraint k WHERE contypid = t.oid AND contype = 'c')) END
FROM needed JOIN pg_type t ON (class, id) = ('pg_type'::regclass, t.oid)
WHERE typtype IN ('e', 'r', 'd') OR typrelid IN (SELECT oid FROM pg_class WHERE relkind = 'c')
UNION ALL
SELECT 4, f.oid, format('to_regprocedure(%L)', f.oid::regprocedure), pg_get_functiondef(f.oid)
FROM needed JOIN routine f ON (class, id) = ('pg_proc'::regclass, f.oid)
WHERE NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = (class, id, 'i'))
UNION ALL
SELECT 5, r.oid, number, format('CREATE %sTABLE %s (%s)%s', CASE relpersistence WHEN 'u' THEN 'UNLOGGED ' END, name, list,
    ' PARTITION BY ' || pg_get_partkeydef(r.oid))
FROM relation r LEFT JOIN columns ON attrelid = r.oid
UNION ALL
SELECT 6, r.oid, number, CASE WHEN relispartition
    THEN format('ALTER TABLE %s ATTACH PARTITION %s %s', inhparent::regclass, name, pg_get_expr(relpartbound, r.oid))
    ELSE format('ALTER TABLE %s INHERIT %s', name, inhparent::regclass) END
FROM relation r JOIN pg_inherits ON inhrelid = r.oid
UNION ALL
SELECT 6, seqrelid, number, format('ALTER SEQUENCE %s OWNED BY %s.%I', seqrelid::regclass, name, attname)
FROM sequence JOIN relation r ON r.oid = refobjid JOIN pg_attribute ON (attrelid, attnum) = (refobjid, refobjsubid)
WHERE deptype = 'a'
UNION ALL
SELECT CASE contype WHEN 'f' THEN 9 ELSE 7 END, k.oid, number,
    format('ALTER TABLE %s ADD CONSTRAINT %I %s', name, conname, pg_get_constraintdef(k.oid))
FROM pg_constraint k JOIN relation r ON r.oid = conrelid
WHERE contype IN ('p', 'u', 'c', 'x', 'f') AND conparentid = 0 AND coninhcount = 0
UNION ALL
SELECT 8, indexrelid, number, regexp_replace(pg_get_indexdef(indexrelid), ' ON ONLY ', ' ON ')
FROM pg_index JOIN relation r ON r.oid = indrelid
WHERE indexrelid NOT IN (SELECT inhrelid FROM pg_inherits)
    AND indexrelid NOT IN (SELECT conindid FROM pg_constraint WHERE contype IN ('p', 'u', 'x'))
ORDER BY 1, 2
