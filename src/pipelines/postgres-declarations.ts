import { quoteLiteral } from "../engines/quote.js";
import { quoteTableName, type TableName } from "../engines/table-name.js";

/** A scalar type's name with its modifier. That of `money` gets the scale which the server's locale gives it. */
const NAME = `CASE WHEN node.id = 'pg_catalog.money'::regtype THEN 'money(' || pg_catalog.scale(0::money::numeric) || ')'
  ELSE pg_catalog.format_type(node.id, node.modifier) END`;

/** The scalar types inside a column's, past its domains. `path` has an `a` for each array and a `c` for each composite. */
const LEAVES = `WITH RECURSIVE node (id, modifier, path, position) AS (
    SELECT atttypid, atttypmod, '', 0
    UNION ALL
    SELECT child.id, child.modifier, node.path || child.step, greatest(node.position, child.position)
    FROM node JOIN pg_catalog.pg_type AS parent ON parent.oid = node.id, LATERAL (
      SELECT parent.typbasetype, parent.typtypmod, '', 0 WHERE parent.typtype = 'd'
      UNION ALL SELECT parent.typelem, node.modifier, 'a', 0 WHERE parent.typtype = 'b' AND parent.typcategory = 'A'
      UNION ALL SELECT field.atttypid, field.atttypmod, 'c', field.attnum FROM pg_catalog.pg_attribute AS field
        WHERE field.attrelid = parent.typrelid AND field.attnum > 0 AND NOT field.attisdropped
    ) AS child (id, modifier, step, position)
  )
  SELECT ${NAME} AS name, modifier, path, position FROM node JOIN pg_catalog.pg_type AS leaf ON leaf.oid = node.id
  WHERE leaf.typtype NOT IN ('d', 'c') AND leaf.typcategory <> 'A'`;

const filterAttributes = (name: TableName): string => `pg_catalog.pg_attribute
  WHERE attnum > 0 AND NOT attisdropped
    AND attrelid = pg_catalog.to_regclass(E${quoteLiteral(quoteTableName(name).replaceAll("\\", "\\\\"))})`;

/**
 * For each column: its name, its full type if a result shows less, and whether it is generated. A composite is
 * `record(…)` with its fields' types in order, and a deeper type is `nested(…)` with the scalar types in it.
 */
export const selectPostgresDeclarations = (name: TableName): string => `SELECT attname, (
    SELECT CASE
      WHEN bool_and(path = '') THEN min(name) FILTER (WHERE modifier >= 0 OR name LIKE 'money(%')
      WHEN bool_and(path ~ '^a+$') THEN min(name) || '[]'
      WHEN bool_and(path ~ '^ca*$') THEN
        'record(' || string_agg(name || CASE WHEN path = 'c' THEN '' ELSE '[]' END, '; ' ORDER BY position) || ')'
      ELSE 'nested(' || string_agg(DISTINCT name, '; ') || ')' || CASE WHEN min(path) LIKE 'a%' THEN '[]' ELSE '' END
    END FROM (${LEAVES}) AS leaves
  ), attgenerated <> ''
  FROM ${filterAttributes(name)}`;

/** For each column: its name and its declared type. It needs no privilege on the table. */
export const selectPostgresColumnTypes = (name: TableName): string =>
  `SELECT attname, pg_catalog.format_type(atttypid, atttypmod) FROM ${filterAttributes(name)} ORDER BY attnum`;
