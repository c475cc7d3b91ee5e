import type { Step } from "./batch.js";
import {
  EFFECT_FREE_FUNCTIONS,
  FIRST_USER_OID,
  formatArray,
  isKnownExtensionMember,
  QUERY_RUNNERS,
} from "./known-effects.js";
import type { References } from "./references.js";

// A read-only transaction does not prove that a query has no effect: it allows NOTIFY and large objects,
// does not bind foreign servers, and raises an error that a function can catch. So the catalog is asked.

const INTERNAL_LANGUAGE_OID = 12;
const NAME_KINDS = ["schemas", "relations", "functions", "operators", "types"] as const;

/** A condition on pg_proc. */
const IS_DECLARED_WITH_EFFECT = `(provolatile = 'v' AND proname <> ALL (effect_free) OR proname ~ '${QUERY_RUNNERS}')`;

/**
 * Not true for a query of plain tables and built-in functions. The conditions stand in aggregates, where the
 * planner spends no time on estimating them.
 */
const NEEDS_INSPECTION = `
  pg_catalog.cardinality(relations) > 0 AND (
    SELECT pg_catalog.bool_or(oid >= ${FIRST_USER_OID} AND (relkind NOT IN ('r', 'm') OR relrowsecurity OR relhassubclass
      OR (SELECT pg_catalog.bool_or(atttypid >= ${FIRST_USER_OID}) FROM pg_catalog.pg_attribute WHERE attrelid = c.oid)))
    FROM pg_catalog.pg_class c WHERE relname = ANY (relations))
  OR pg_catalog.cardinality(functions) > 0 AND (
    SELECT pg_catalog.bool_or(oid >= ${FIRST_USER_OID} OR ${IS_DECLARED_WITH_EFFECT}) FROM pg_catalog.pg_proc WHERE proname = ANY (functions))
  OR pg_catalog.cardinality(types) > 0 AND (
    SELECT pg_catalog.bool_or(oid >= ${FIRST_USER_OID}) FROM pg_catalog.pg_type WHERE typname = ANY (types))`;

const HAS_OPERATORS_OR_CASTS = `EXISTS (SELECT FROM pg_catalog.pg_operator WHERE oid >= ${FIRST_USER_OID})
  OR EXISTS (SELECT FROM pg_catalog.pg_cast WHERE oid >= ${FIRST_USER_OID})`;

/** For a query that uses no types but the built-in ones and its tables' row types. */
const MAY_USE_OPERATORS_OR_CASTS = `
  (SELECT pg_catalog.bool_or(NOT ${isKnownExtensionMember("o.tableoid", "o.oid")})
    FROM pg_catalog.pg_operator o WHERE oid >= ${FIRST_USER_OID} AND oprname = ANY (operators))
  OR (SELECT pg_catalog.bool_or(greatest(castsource, casttarget) < ${FIRST_USER_OID}
      OR (SELECT pg_catalog.bool_or(typtype = 'c') FROM pg_catalog.pg_type WHERE oid IN (castsource, casttarget)))
    FROM pg_catalog.pg_cast WHERE oid >= ${FIRST_USER_OID})`;

const catalog = (name: string): string => `'pg_${name}'::regclass::oid`;
const isIn = (name: string): string => `node.catalog = ${catalog(name)}`;
const IS_KNOWN_MEMBER = isKnownExtensionMember("node.catalog", "node.id");

/** The objects that the query's names can resolve to. */
const ROOTS = `
  SELECT ${catalog("class")}, oid FROM pg_class WHERE relname = ANY ($2) AND relnamespace = ANY ($1)
  UNION ALL SELECT ${catalog("proc")}, oid FROM pg_proc WHERE proname = ANY ($3) AND pronamespace = ANY ($1)
  UNION ALL SELECT ${catalog("operator")}, oid FROM pg_operator
    WHERE oprname = ANY ($4) AND oprnamespace = ANY ($1) AND oid >= ${FIRST_USER_OID}
      AND NOT ${isKnownExtensionMember(catalog("operator"), "pg_operator.oid")}
  UNION ALL SELECT ${catalog("type")}, oid FROM pg_type WHERE typname = ANY ($5) AND typnamespace = ANY ($1)
  UNION ALL SELECT ${catalog("cast")}, oid FROM pg_cast
    WHERE oid >= ${FIRST_USER_OID} AND greatest(castsource, casttarget) < ${FIRST_USER_OID}`;

/** The expression trees of `node`. pg_depend omits built-in functions, so their oids are read from these. */
const EXPRESSIONS = `
  SELECT ev_action::text FROM pg_rewrite WHERE ${isIn("rewrite")} AND oid = node.id
  UNION ALL SELECT polqual::text FROM pg_policy WHERE ${isIn("policy")} AND oid = node.id
  UNION ALL SELECT conbin::text FROM pg_constraint WHERE ${isIn("constraint")} AND oid = node.id
  UNION ALL SELECT concat(prosqlbody, proargdefaults) FROM pg_proc WHERE ${isIn("proc")} AND oid = node.id`;

/** The objects that may run, or be read, when `node` is used. */
const EDGES = `
  SELECT refclassid, refobjid FROM pg_depend WHERE (classid, objid) = (node.catalog, node.id)
    AND refclassid IN (${["class", "proc", "operator", "type"].map(catalog).join()}) AND NOT ${IS_KNOWN_MEMBER}
  UNION ALL SELECT ${catalog("proc")}, called[1]::oid
    FROM (${EXPRESSIONS}) expression (tree), regexp_matches(tree, ':(?:funcid|opfuncid) ([0-9]+)', 'g') called
  UNION ALL SELECT ${catalog("rewrite")}, r.oid FROM pg_class c, pg_rewrite r
    WHERE ${isIn("class")} AND c.oid = node.id AND relkind = 'v' AND ev_class = node.id AND ev_type = '1'
  UNION ALL SELECT ${catalog("policy")}, oid FROM pg_policy
    WHERE ${isIn("class")} AND polrelid = node.id AND polcmd IN ('r', '*')
  UNION ALL SELECT node.catalog, inhrelid FROM pg_inherits WHERE ${isIn("class")} AND inhparent = node.id
    AND (SELECT relkind = 'f' OR relhassubclass FROM pg_class WHERE oid = inhrelid)
  UNION ALL SELECT ${catalog("type")}, reltype FROM pg_class WHERE ${isIn("class")} AND oid = node.id
  UNION ALL SELECT ${catalog("class")}, typrelid FROM pg_type WHERE ${isIn("type")} AND oid = node.id
  UNION ALL SELECT ${catalog("constraint")}, oid FROM pg_constraint WHERE ${isIn("type")} AND contypid = node.id
  UNION ALL SELECT ${catalog("cast")}, oid FROM pg_cast
    WHERE ${isIn("type")} AND oid >= ${FIRST_USER_OID} AND node.id IN (castsource, casttarget)
  UNION ALL SELECT ${catalog("proc")}, castfunc FROM pg_cast WHERE ${isIn("cast")} AND oid = node.id
  UNION ALL SELECT ${catalog("proc")}, oprcode FROM pg_operator WHERE ${isIn("operator")} AND oid = node.id
  UNION ALL SELECT node.catalog, unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggmtransfn, aggminvtransfn, aggmfinalfn])
    FROM pg_aggregate WHERE ${isIn("proc")} AND aggfnoid = node.id`;

/**
 * Whether the query can reach a foreign table, or a function that is not known to have no effect. A user's
 * function is known only if it has a parsed SQL body, which the edges follow: its declared volatility is not enforced.
 */
const REACHES_EFFECT = `
  WITH RECURSIVE node (catalog, id) AS (
    SELECT * FROM (${ROOTS}) root
    UNION SELECT edge.* FROM node, LATERAL (${EDGES}) edge WHERE node.id >= ${FIRST_USER_OID})
  SELECT EXISTS (SELECT FROM node WHERE CASE node.catalog
    WHEN ${catalog("class")} THEN (SELECT relkind = 'f' FROM pg_class WHERE oid = node.id)
    WHEN ${catalog("proc")} THEN (
      SELECT CASE WHEN oid < ${FIRST_USER_OID} OR ${IS_KNOWN_MEMBER} THEN ${IS_DECLARED_WITH_EFFECT}
        WHEN prolang = ${INTERNAL_LANGUAGE_OID} THEN provolatile = 'v' ELSE prosqlbody IS NULL END
      FROM pg_proc, (SELECT $6) known (effect_free) WHERE oid = node.id) END)`;

/** PL/pgSQL plans a statement only when it is reached, so most queries do not pay for `REACHES_EFFECT`. */
const GUARD: Step = {
  text: `DO $guard$ DECLARE
    ${NAME_KINDS.map((kind) => `${kind} name[] := pg_catalog.current_setting('fairslot.${kind}');`).join(" ")}
    effect_free name[] := '{${EFFECT_FREE_FUNCTIONS.join()}}';
    job_path text; job_jit text; needs_inspection boolean; has_effect boolean;
  BEGIN
    IF ${NEEDS_INSPECTION} THEN needs_inspection := true;
    ELSIF ${HAS_OPERATORS_OR_CASTS} THEN needs_inspection := ${MAY_USE_OPERATORS_OR_CASTS};
    END IF;
    IF needs_inspection THEN
      schemas := schemas || pg_catalog.current_schemas(true);
      job_path := pg_catalog.current_setting('search_path');
      job_jit := pg_catalog.current_setting('jit');
      PERFORM pg_catalog.set_config('search_path', 'pg_catalog', true), pg_catalog.set_config('jit', 'off', true);
      EXECUTE $query$${REACHES_EFFECT}$query$ INTO has_effect
        USING ARRAY(SELECT oid FROM pg_namespace WHERE nspname = ANY (schemas)), relations, functions, operators, types, effect_free;
      IF has_effect THEN RAISE 'fairslot: the query is not known to have no effect, and will run as a write'; END IF;
      PERFORM set_config('search_path', job_path, true), set_config('jit', job_jit, true);
    END IF;
  END $guard$`.replace(/\s+/g, " "),
};

/** DO takes no parameters, so the names are passed as settings of the transaction. */
const PASS_NAMES = `SELECT ${NAME_KINDS.map((kind, index) => `pg_catalog.set_config('fairslot.${kind}', $${index + 1}, true) IS NULL`).join()}`;

/** Returns steps that fail, so that the server skips the rest of their batch, unless the query is known to have no effect. */
export function createReadGuard(references: References): Step[] {
  const names = NAME_KINDS.map((kind) => references[kind]);
  if (names.every((list) => list.length === 0)) return [];
  return [{ text: PASS_NAMES, values: names.map(formatArray) }, GUARD];
}
