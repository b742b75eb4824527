-- For each foreign key and index of :table and its partitions that can come back exactly as it is: the statement that
-- drops it, those that rebuild it, and its turn. Foreign keys come first. Only :vacant tables may be locked, and only
-- ones that the role owns.
WITH own AS (
    SELECT :table AS oid UNION SELECT relid FROM pg_partition_tree(:table)
), lockable AS (
    SELECT c.oid, c.relkind FROM pg_class c
    WHERE (c.oid IN (TABLE own) OR c.oid = ANY (:vacant))
        AND (c.relkind = 'p' OR c.relkind = 'r' AND NOT c.relhassubclass)
        AND (c.relispartition OR NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid))
        AND NOT c.relrowsecurity AND pg_has_role(c.relowner, 'USAGE') AND has_schema_privilege(c.relnamespace, 'CREATE')
        -- An event trigger would see the DDL, and a subscriber relies on the key.
        AND NOT EXISTS (SELECT FROM pg_event_trigger WHERE evtenabled <> 'D')
        AND NOT EXISTS (SELECT FROM pg_publication_tables
                        WHERE (schemaname, tablename) = ((SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname))
        AND NOT EXISTS (SELECT FROM pg_replication_slots WHERE database = current_database() AND plugin <> 'pgoutput')
), indexes AS (
    -- A partitioned index and its partitions' indexes go together, so each must be able to.
    SELECT i.indrelid::regclass AS owner, k.oid, k.conname, k.contype, c.oid::regclass AS index, c.relname, c.relkind,
        h.inhparent::regclass AS above,
        bool_and(
            i.indisvalid AND i.indimmediate AND c.reltablespace = 0
            AND NOT (i.indisexclusion OR i.indisclustered OR i.indisreplident)
            AND (c.relkind = 'i' OR NOT c.relispartition AND (k.oid IS NULL OR c.reloptions IS NULL))
            AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = c.oid AND attstattarget >= 0)
            -- Such as another table's foreign key, or a view that groups by the primary key.
            AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_class'::regclass AND refobjid = c.oid AND deptype <> 'P')
            AND NOT EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_constraint'::regclass AND refobjid = k.oid AND deptype NOT IN ('i', 'P'))
            AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype IN ('e', 'x'))
        ) OVER (PARTITION BY coalesce(pg_partition_root(c.oid), c.oid)) AS may_go
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid LEFT JOIN pg_inherits h ON h.inhrelid = c.oid
        LEFT JOIN pg_constraint k ON k.conindid = i.indexrelid AND k.conrelid = i.indrelid AND k.contype IN ('p', 'u')
    WHERE i.indrelid IN (TABLE own)
), parts AS (
    SELECT 1 AS turn, k.conrelid::regclass AS owner, k.oid, k.conname, NULL::regclass AS index, NULL::regclass AS above,
        'ALTER TABLE ' || k.conrelid::regclass || ' ADD CONSTRAINT ' || quote_ident(k.conname) || ' ' || pg_get_constraintdef(k.oid) AS creation
    FROM pg_constraint k
    WHERE k.conrelid IN (TABLE own) AND k.contype = 'f' AND k.convalidated AND k.conparentid = 0
        AND k.confrelid IN (SELECT oid FROM lockable WHERE relkind = 'r')
        AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid IN (TABLE own) AND tgenabled <> 'O')
        AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgconstraint = k.oid AND tgenabled <> 'O')
        -- A partition's copy of the key comes back under the key's own name.
        AND NOT EXISTS (
            SELECT FROM pg_constraint copy JOIN pg_class c ON c.oid = copy.conrelid
            WHERE copy.conparentid = k.oid
                AND (copy.conname <> k.conname OR c.relkind = 'p' OR obj_description(copy.oid, 'pg_constraint') IS NOT NULL))
    UNION ALL
    SELECT CASE WHEN above IS NULL THEN 3 ELSE 2 END, owner, oid, conname, index, above,
        CASE WHEN oid IS NULL THEN pg_get_indexdef(index)
            WHEN relkind = 'I' THEN 'ALTER TABLE ONLY ' || owner || ' ADD CONSTRAINT ' || quote_ident(conname) || ' ' || pg_get_constraintdef(oid)
            ELSE pg_get_indexdef(index) || '; ALTER TABLE ' || owner || ' ADD CONSTRAINT ' || quote_ident(conname)
                || CASE contype WHEN 'p' THEN ' PRIMARY KEY' ELSE ' UNIQUE' END || ' USING INDEX ' || quote_ident(relname)
        END
    FROM indexes WHERE may_go
)
SELECT CASE WHEN above IS NULL THEN coalesce('ALTER TABLE ' || owner || ' DROP CONSTRAINT ' || quote_ident(conname), 'DROP INDEX ' || index) END,
    concat_ws('; ',
        creation,
        'ALTER INDEX ' || above || ' ATTACH PARTITION ' || index,
        'COMMENT ON INDEX ' || index || ' IS ' || quote_literal(obj_description(index, 'pg_class')),
        'COMMENT ON CONSTRAINT ' || quote_ident(conname) || ' ON ' || owner || ' IS ' || quote_literal(obj_description(oid, 'pg_constraint')),
        -- Triggers fire in the order of their names, so a foreign key's new ones take the names of its old ones.
        (SELECT string_agg(format(
            'SELECT format(''ALTER TRIGGER %%I ON %%s RENAME TO %%I'', tgname, tgrelid::regclass, %L)
             FROM pg_trigger JOIN pg_constraint k ON k.oid = tgconstraint
             WHERE (conrelid, conname::text, tgrelid, tgfoid::oid) = (%s, %L, %s, %s)',
            t.tgname, owner::oid, conname, t.tgrelid, t.tgfoid::oid), ' UNION ALL ')
         FROM pg_trigger t JOIN pg_class c ON c.oid = t.tgrelid
         WHERE turn = 1 AND t.tgconstraint = parts.oid AND c.relkind = 'r')),
    turn
FROM parts WHERE NOT EXISTS (TABLE own EXCEPT SELECT oid FROM lockable) ORDER BY turn, index, oid
