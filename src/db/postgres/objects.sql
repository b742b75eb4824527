-- Rows of (step, class, id, kind, name, schema, probe, statements as JSON).
-- Step 0 is what a body seems to name, which no dependency records. Step 4 is what cannot be carried over.
WITH
space AS (
    SELECT oid, nspname::text FROM pg_namespace
    WHERE nspname !~ '^(pg_|_timescaledb_)' AND nspname <> 'information_schema'
        AND (cardinality(ARRAY[:schemas]::text[]) = 0 OR nspname = ANY (ARRAY[:schemas]::text[]))
),
member AS (SELECT classid, objid FROM pg_depend WHERE deptype = 'e'),
relation AS (
    SELECT c.*, nspname, c.oid::regclass::text AS name, format('to_regclass(%L)', c.oid::regclass) AS found,
        ' WITH (' || (SELECT string_agg(format('%I = %L', option_name, option_value), ', ')
                      FROM pg_options_to_table(reloptions)) || ')' AS options
    FROM pg_class c JOIN space s ON s.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND ('pg_class'::regclass::oid, c.oid) NOT IN (TABLE member)
),
routine AS (
    SELECT p.*, nspname FROM pg_proc p JOIN space s ON s.oid = pronamespace
    WHERE NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid) = ('pg_proc'::regclass, p.oid) AND deptype IN ('e', 'i'))
),
word AS (SELECT DISTINCT regexp_split_to_table(lower(prosrc), '\W+') FROM routine),
state (code, verb) AS (VALUES ('O', 'ENABLE'), ('D', 'DISABLE'), ('R', 'ENABLE REPLICA'), ('A', 'ENABLE ALWAYS')),
object (step, class, id, kind, name, schema, probe, statements) AS (
    SELECT 1, 'pg_proc'::regclass, oid, CASE prokind WHEN 'p' THEN 'procedure' ELSE 'function' END, oid::regprocedure::text,
        nspname, format('to_regprocedure(%L)', oid::regprocedure), ARRAY[pg_get_functiondef(oid)]
    FROM routine WHERE prokind <> 'a'
    UNION ALL
    SELECT 1, 'pg_proc'::regclass, oid, 'aggregate', oid::regprocedure::text, nspname, format('to_regprocedure(%L)', oid::regprocedure),
        ARRAY[format('CREATE AGGREGATE %I.%I (%s) (%s)', nspname, proname, coalesce(nullif(pg_get_function_arguments(oid), ''), '*'), concat_ws(', ',
            'SFUNC = ' || aggtransfn::text, 'STYPE = ' || aggtranstype::regtype, 'SSPACE = ' || nullif(aggtransspace, 0),
            'INITCOND = ' || quote_literal(agginitval), 'FINALFUNC = ' || nullif(aggfinalfn::text, '-'),
            CASE WHEN aggfinalextra THEN 'FINALFUNC_EXTRA' END,
            'FINALFUNC_MODIFY = ' || CASE aggfinalmodify WHEN 'r' THEN 'READ_ONLY' WHEN 's' THEN 'SHAREABLE' ELSE 'READ_WRITE' END,
            'COMBINEFUNC = ' || nullif(aggcombinefn::text, '-'), 'SERIALFUNC = ' || nullif(aggserialfn::text, '-'),
            'DESERIALFUNC = ' || nullif(aggdeserialfn::text, '-'), 'MSFUNC = ' || nullif(aggmtransfn::text, '-'),
            'MINVFUNC = ' || nullif(aggminvtransfn::text, '-'), 'MSTYPE = ' || nullif(aggmtranstype, 0)::regtype,
            'MSSPACE = ' || nullif(aggmtransspace, 0), 'MINITCOND = ' || quote_literal(aggminitval),
            'MFINALFUNC = ' || nullif(aggmfinalfn::text, '-'), CASE WHEN aggmfinalextra THEN 'MFINALFUNC_EXTRA' END,
            'MFINALFUNC_MODIFY = ' || CASE aggmfinalmodify WHEN 'r' THEN 'READ_ONLY' WHEN 's' THEN 'SHAREABLE' ELSE 'READ_WRITE' END,
            (SELECT format('SORTOP = OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) FROM pg_operator o WHERE o.oid = aggsortop),
            'PARALLEL = ' || CASE proparallel WHEN 's' THEN 'SAFE' WHEN 'r' THEN 'RESTRICTED' END,
            CASE aggkind WHEN 'h' THEN 'HYPOTHETICAL' END))]
    FROM routine JOIN pg_aggregate ON aggfnoid = oid
    UNION ALL
    SELECT 1, 'pg_rewrite'::regclass, w.oid, 'view', name, nspname, format('SELECT 1 FROM pg_class WHERE oid = %s AND relkind = ''v''', found),
        format('CREATE VIEW %s%s AS %s', name, options, pg_get_viewdef(r.oid))
        || ARRAY(SELECT format('ALTER VIEW %s ALTER %I SET DEFAULT %s', name, attname, pg_get_expr(adbin, adrelid))
                 FROM pg_attrdef JOIN pg_attribute ON (attrelid, attnum) = (adrelid, adnum) WHERE adrelid = r.oid ORDER BY attnum)
    FROM relation r JOIN pg_rewrite w ON ev_class = r.oid AND ev_type = '1' WHERE relkind = 'v'
    UNION ALL
    SELECT step, 'pg_rewrite'::regclass, w.oid, 'materialized view', name, nspname,
        format('SELECT 1 FROM pg_class WHERE oid = %s AND relkind = ''m''', found),
        CASE step WHEN 2 THEN ARRAY['REFRESH MATERIALIZED VIEW ' || name, 'ANALYZE ' || name]
        ELSE format('CREATE MATERIALIZED VIEW %s%s AS %s WITH NO DATA', name, options, rtrim(pg_get_viewdef(r.oid), ';'))
            || ARRAY(SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = r.oid ORDER BY indexrelid) END
    FROM relation r JOIN pg_rewrite w ON ev_class = r.oid AND ev_type = '1', generate_series(1, 2) step WHERE relkind = 'm'
    UNION ALL  -- a partition inherits its root's trigger, but has a state of its own
    SELECT 3, 'pg_trigger'::regclass, t.oid, 'trigger', format('%I on %s', tgname, name), nspname,
        format('SELECT 1 FROM pg_trigger WHERE tgrelid = %s AND tgname = %L', found, tgname),
        pg_get_triggerdef(t.oid) || ARRAY(
            SELECT format('ALTER TABLE ONLY %s %s TRIGGER %I', own.tgrelid::regclass, verb, own.tgname)
            FROM pg_trigger own JOIN state ON code = own.tgenabled::text
            WHERE own.tgname = t.tgname AND code <> 'O' AND (own.oid = t.oid OR own.tgrelid IN (SELECT relid FROM pg_partition_tree(r.oid)))
            ORDER BY own.oid)
    FROM pg_trigger t JOIN relation r ON r.oid = tgrelid
    WHERE NOT tgisinternal AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_trigger'::regclass, t.oid, 'P'))
    UNION ALL
    SELECT 3, 'pg_rewrite'::regclass, w.oid, 'rule', format('%I on %s', rulename, name), nspname,
        format('SELECT 1 FROM pg_rewrite WHERE ev_class = %s AND rulename = %L', found, rulename),
        pg_get_ruledef(w.oid) || ARRAY(SELECT format('ALTER TABLE %s %s RULE %I', name, verb, rulename)
                                       FROM state WHERE code = ev_enabled::text AND code <> 'O')
    FROM pg_rewrite w JOIN relation r ON r.oid = ev_class WHERE ev_type <> '1'
    UNION ALL
    SELECT 3, 'pg_policy'::regclass, p.oid, 'row security policy', format('%I on %s', polname, name), nspname,
        format('SELECT 1 FROM pg_policy WHERE polrelid = %s AND polname = %L', found, polname),
        ARRAY[format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s', polname, name,
            CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
            CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
            (SELECT string_agg(CASE id WHEN 0 THEN 'PUBLIC' ELSE id::regrole::text END, ', ') FROM unnest(polroles) id),
            ' USING (' || pg_get_expr(polqual, polrelid) || ')', ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')]
    FROM pg_policy p JOIN relation r ON r.oid = polrelid
    UNION ALL
    SELECT 3, 'pg_class'::regclass, oid, 'row security setting', name, nspname,
        format('SELECT 1 FROM pg_class WHERE oid = %s AND (relrowsecurity OR relforcerowsecurity)', found),
        ARRAY[format('ALTER TABLE %s %s', name, concat_ws(', ', CASE WHEN relrowsecurity THEN 'ENABLE ROW LEVEL SECURITY' END,
                                                          CASE WHEN relforcerowsecurity THEN 'FORCE ROW LEVEL SECURITY' END))]
    FROM relation WHERE relrowsecurity OR relforcerowsecurity
),
named (class, id, name, space) AS (
    SELECT 'pg_class'::regclass, oid, relname, relnamespace FROM pg_class WHERE relkind = 'S'
    UNION ALL SELECT 'pg_type'::regclass, oid, typname, typnamespace FROM pg_type
    UNION ALL SELECT 'pg_proc'::regclass, oid, proname, pronamespace FROM pg_proc
),
omitted (class, id, kind, name) AS (
    SELECT 'pg_class'::regclass, oid, 'foreign table', name FROM relation WHERE relkind = 'f'
    UNION ALL SELECT 'pg_event_trigger'::regclass, oid, 'event trigger', evtname::text FROM pg_event_trigger
    UNION ALL SELECT 'pg_operator'::regclass, o.oid, 'operator', o.oid::regoperator::text
    FROM pg_operator o JOIN space s ON s.oid = oprnamespace
    UNION ALL SELECT 'pg_cast'::regclass, c.oid, 'cast', format('from %s to %s', castsource::regtype, casttarget::regtype)
    FROM pg_cast c JOIN routine f ON f.oid = castfunc
)
SELECT step, class::oid, id, kind, name, schema, probe, to_json(statements) FROM object
UNION ALL
SELECT 0, class::oid, id, NULL, NULL, NULL, NULL, NULL FROM named
WHERE lower(name) IN (TABLE word) AND space::regnamespace::text !~ '^(pg_|information_schema$)'
UNION ALL
SELECT 4, class::oid, id, kind, name, NULL, NULL, NULL FROM omitted WHERE (class::oid, id) NOT IN (TABLE member)
ORDER BY 1, 3
