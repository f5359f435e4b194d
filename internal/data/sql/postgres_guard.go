package sql

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

const maxViewDepth = 8

// guard wraps the statement as a subquery, and gives each masked table that it names a
// shadow: a common table expression with the table's name, which has constants in
// place of the masked columns.
func (c *catalog) guard(ctx context.Context, conn *pgx.Conn, sql string, depth int) (string, error) {
	if depth > maxViewDepth {
		return "", fmt.Errorf("%w: views over masked columns are nested more than %d deep", ErrRefused, maxViewDepth)
	}
	tokens, err := statement(sql)
	if err != nil {
		return "", err
	}
	if err := c.checkNames(ctx, conn, tokens); err != nil {
		return "", err
	}
	tokens, shadowed, err := c.unqualify(tokens)
	if err != nil {
		return "", err
	}
	var shadows []string
	for _, name := range slices.Sorted(maps.Keys(shadowed)) {
		r := shadowed[name]
		from := r.sql
		if c.exposes(r) {
			var definition string
			if err := conn.QueryRow(ctx, "SELECT pg_catalog.pg_get_viewdef($1::oid)", r.oid).Scan(&definition); err != nil {
				return "", err
			}
			if from, err = c.guard(ctx, conn, definition, depth+1); err != nil {
				return "", fmt.Errorf("view %q: %w", r.Name, err)
			}
			from = "(" + from + ") AS v"
		}
		shadows = append(shadows, Quote(name)+" AS NOT MATERIALIZED (SELECT "+selectList(r.Columns)+" FROM "+from+")")
	}
	guarded := "SELECT * FROM (" + spell(tokens) + ") AS q"
	if len(shadows) > 0 {
		guarded = "WITH " + strings.Join(shadows, ", ") + " " + guarded
	}
	return guarded, nil
}

// unqualify finds the relations that need a shadow (see guard), and removes the schema
// from their names: "public.staff" would read the real table.
func (c *catalog) unqualify(tokens []token) (out []token, shadowed map[string]*relation, _ error) {
	byName := map[string][]*relation{}
	for _, r := range c.relations {
		byName[r.bare] = append(byName[r.bare], r)
	}
	shadowed = map[string]*relation{}
	bare := map[string]*relation{} // what each name means once qualifiers are dropped
	for _, t := range tokens {
		schema, qualified := qualifier(out)
		for _, r := range byName[t.name] {
			if qualified && r.schema != schema || !qualified && !r.visible {
				continue
			}
			if anyMasked(r.Columns) || c.exposes(r) {
				shadowed[t.name] = r
				for ; qualified; _, qualified = qualifier(out) {
					out, t.spaced = out[:len(out)-2], true
				}
				if slices.ContainsFunc(out[max(0, len(out)-2):], func(t token) bool { return strings.EqualFold(t.text, "only") }) {
					return nil, nil, fmt.Errorf("%w: ONLY cannot be used on %q, which has masked columns", ErrRefused, t.name)
				}
			}
			if !qualified {
				if other := bare[t.name]; other != nil && other != r {
					return nil, nil, fmt.Errorf("%w: one query cannot read two tables named %q if one has masked columns", ErrRefused, t.name)
				}
				bare[t.name] = r
			}
			break
		}
		out = append(out, t)
	}
	return out, shadowed, nil
}

// qualifier returns the name before a final dot.
func qualifier(tokens []token) (name string, ok bool) {
	if n := len(tokens); n >= 2 && tokens[n-1].text == "." && tokens[n-2].name != "" {
		return tokens[n-2].name, true
	}
	return "", false
}

// unsafeFunction finds, among the names $1, a function that a read-only
// transaction does not tame: a compiled one that is marked as having effects,
// such as pg_terminate_backend and dblink, or one that runs as another role.
// With masks ($2), it also finds those that can read a table or a session by
// themselves. After a dot ($3), a name calls only a function of one argument.
const unsafeFunction = `
SELECT p.proname FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = p.prolang,
	LATERAL (SELECT p.pronamespace = 'pg_catalog'::regnamespace AS builtin, l.lanname IN ('c', 'internal') AS compiled) k
WHERE (p.proname = ANY ($1::name[]) OR p.proname = ANY ($3::name[]) AND p.pronargs >= 1 AND p.pronargs - p.pronargdefaults <= 1)
AND NOT (builtin AND p.proname IN ('random', 'random_normal', 'gen_random_uuid', 'clock_timestamp', 'timeofday', 'pg_sleep', 'pg_typeof', 'bernoulli', 'system'))
AND (p.prosecdef OR p.provolatile = 'v' AND (builtin OR compiled) AND p.proname !~ '^pg_.*_size$'
	OR $2 AND CASE WHEN builtin THEN p.proname ~ '^pg_|_to_xml' ELSE NOT (compiled AND p.provolatile = 'i') END)
LIMIT 1`

// checkNames refuses what would get around the transaction or the shadows.
func (c *catalog) checkNames(ctx context.Context, conn *pgx.Conn, tokens []token) error {
	var called, dotted []string
	for i, t := range tokens {
		switch {
		case t.name == "":
		case c.masking && (strings.HasPrefix(t.name, "pg_stat") || strings.HasPrefix(t.name, "pg_largeobject")):
			return fmt.Errorf("%w: %q can show the values of masked columns", ErrRefused, t.name)
		case i+1 < len(tokens) && tokens[i+1].text == "(":
			called = append(called, t.name)
		case i > 0 && tokens[i-1].text == ".":
			dotted = append(dotted, t.name)
		}
	}
	var name string
	err := conn.QueryRow(ctx, unsafeFunction, called, c.masking, dotted).Scan(&name)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	return fmt.Errorf("%w: function %q may have effects or read more than a query may", ErrRefused, name)
}
