package sql

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
)

// A catalog is what the role can read in a PostgreSQL database.
type catalog struct {
	relations []*relation
	masking   bool
}

type relation struct {
	Table
	oid                      uint32
	schema, bare             string
	visible, view, partition bool
	stored                   bool     // it has rows of its own
	parents                  []uint32 // all its ancestors, by inheritance
	reads                    []uint32 // of a view: every relation below it
	opaque                   bool     // of a view: below it is a user's function, or statistics
}

const relationsQuery = `
WITH RECURSIVE edge AS (
	SELECT DISTINCT w.ev_class AS top, d.refobjid AS below, d.refclassid = 'pg_catalog.pg_class'::regclass AS is_relation
	FROM pg_catalog.pg_rewrite w JOIN pg_catalog.pg_depend d ON d.classid = 'pg_catalog.pg_rewrite'::regclass AND d.objid = w.oid
	WHERE w.ev_class >= 16384 AND w.ev_type = '1' AND d.refobjid <> w.ev_class
		AND d.refclassid IN ('pg_catalog.pg_class'::regclass, 'pg_catalog.pg_proc'::regclass)
), reach AS (
	SELECT * FROM edge UNION SELECT r.top, e.below, e.is_relation FROM reach r JOIN edge e ON r.is_relation AND e.top = r.below
), ancestor AS (
	SELECT inhrelid AS child, inhparent AS parent FROM pg_catalog.pg_inherits
	UNION SELECT a.child, i.inhparent FROM ancestor a JOIN pg_catalog.pg_inherits i ON i.inhrelid = a.parent
)
SELECT c.oid, n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid), c.relkind IN ('v', 'm'), c.relispartition, c.relkind IN ('r', 'p'),
	ARRAY(SELECT parent FROM ancestor WHERE child = c.oid),
	ARRAY(SELECT below FROM reach WHERE top = c.oid AND is_relation),
	EXISTS (SELECT FROM reach WHERE top = c.oid AND (NOT is_relation OR below::regclass::text LIKE 'pg\_stat%')),
	array_agg(a.attname::text ORDER BY a.attnum), array_agg(pg_catalog.format_type(a.atttypid, a.atttypmod) ORDER BY a.attnum)
FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid
WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND n.nspname !~ '^(pg_|information_schema$)' AND a.attnum > 0 AND NOT a.attisdropped
	AND pg_catalog.has_schema_privilege(n.oid, 'USAGE') AND pg_catalog.has_column_privilege(c.oid, a.attnum, 'SELECT')
GROUP BY c.oid, n.nspname, c.relname, c.relkind, c.relispartition ORDER BY 2, 3`

// generatedQuery pairs each generated column with those that it is computed
// from. The dependency hangs on the expression since version 15, and on the
// column before.
const generatedQuery = `
SELECT g.attrelid, g.attname, s.attname
FROM pg_catalog.pg_attribute g JOIN pg_catalog.pg_attrdef e ON e.adrelid = g.attrelid AND e.adnum = g.attnum
JOIN pg_catalog.pg_depend d ON d.refobjid = g.attrelid AND (d.objid = e.oid OR d.objid = g.attrelid AND d.objsubid = g.attnum)
JOIN pg_catalog.pg_attribute s ON s.attrelid = g.attrelid AND s.attnum = d.refobjsubid AND s.attnum <> g.attnum
WHERE g.attgenerated <> ''`

func readCatalog(ctx context.Context, conn *pgx.Conn, m *masks) (_ *catalog, err error) {
	c := &catalog{}
	rows, _ := conn.Query(ctx, relationsQuery) // its error comes with the rows
	c.relations, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (*relation, error) {
		r := &relation{}
		var names, types []string
		err := row.Scan(&r.oid, &r.schema, &r.bare, &r.visible, &r.view, &r.partition, &r.stored, &r.parents, &r.reads, &r.opaque, &names, &types)
		r.Name, r.sql = r.bare, Quote(r.schema)+"."+Quote(r.bare)
		if !r.visible {
			r.Name = r.schema + "." + r.bare
		}
		for i, name := range names {
			r.Columns = append(r.Columns, Column{Name: name, Type: types[i]})
		}
		return r, err
	})
	if err != nil {
		return nil, fmt.Errorf("list the tables: %w", err)
	}
	for _, r := range c.relations {
		if err := r.judge(ctx, conn, m); err != nil {
			return nil, err
		}
	}
	c.maskInherited(m)
	var oid uint32
	var generated, from string
	rows, _ = conn.Query(ctx, generatedQuery)
	if _, err := pgx.ForEachRow(rows, []any{&oid, &generated, &from}, func() error {
		if r := c.byOID(oid); r != nil && slices.ContainsFunc(r.Columns, func(c Column) bool { return c.Masked && c.Name == from }) {
			r.hide(m, generated, "computed from a masked column")
		}
		return nil
	}); err != nil {
		return nil, fmt.Errorf("list the generated columns: %w", err)
	}
	c.masking = slices.ContainsFunc(c.relations, func(r *relation) bool { return anyMasked(r.Columns) })
	if encoding := conn.PgConn().ParameterStatus("server_encoding"); c.masking && encoding != "UTF8" {
		return nil, badInput("masking needs a database encoded in UTF8, and this one is in %s", encoding)
	}
	return c, nil
}

func (r *relation) fullName() string { return r.schema + "." + r.bare }

func (r *relation) hide(m *masks, column, reason string) {
	for i, c := range r.Columns {
		if c.Name == column && !c.Masked {
			r.Columns[i].Masked = true
			m.hide(r.fullName(), column, reason)
		}
	}
}

func (c *catalog) byOID(oid uint32) *relation {
	if i := slices.IndexFunc(c.relations, func(r *relation) bool { return r.oid == oid }); i >= 0 {
		return c.relations[i]
	}
	return nil
}

// maskInherited spreads masks up to parents and then down to children, which
// hold the same rows.
func (c *catalog) maskInherited(m *masks) {
	for _, up := range []bool{true, false} {
		for _, child := range c.relations {
			for _, oid := range child.parents {
				from, to := c.byOID(oid), child
				if from == nil {
					continue
				}
				if up {
					from, to = to, from
				}
				for _, column := range from.Columns {
					if column.Masked {
						to.hide(m, column.Name, "shares rows with "+from.Name)
					}
				}
			}
		}
	}
}

// judge decides on the columns, by their values too if the table is new.
func (r *relation) judge(ctx context.Context, conn *pgx.Conn, m *masks) (err error) {
	var values [][]string
	if r.stored && !m.knows(r.fullName(), r.Columns) {
		rows, _ := conn.Query(ctx, sampleQuery(r.Table))
		values, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) (cells []string, _ error) {
			for _, raw := range row.RawValues() {
				cells = append(cells, string(raw))
			}
			return cells, nil
		})
		if err != nil {
			return fmt.Errorf("read %q: %w", r.Name, err)
		}
	}
	for i, sample := range samples(values, len(r.Columns)) {
		r.Columns[i].Masked = m.hides(r.fullName(), r.Columns[i].Name, sample)
	}
	return nil
}

// exposes reports whether a view may show what is masked below it.
func (c *catalog) exposes(view *relation) bool {
	return c.masking && view.view && (view.opaque || slices.ContainsFunc(c.relations, func(r *relation) bool {
		related := slices.Contains(view.reads, r.oid) || slices.ContainsFunc(r.parents, func(oid uint32) bool { return slices.Contains(view.reads, oid) })
		return related && anyMasked(r.Columns)
	}))
}
