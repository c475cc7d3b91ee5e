import { isExplainable, type Script } from "../server/script.js";
import {
  EFFECT_FREE_FUNCTIONS,
  FIRST_USER_OID,
  formatArray,
  isKnownExtensionMember,
  TRANSACTIONAL_EXTENSIONS,
  TRANSACTIONAL_FUNCTIONS,
} from "./known-effects.js";
import type { Session } from "./session.js";

// A job is contained if a rollback undoes all that it can have done. Only then may it run again.
// Triggers and dynamic SQL can reach anything in a database, so the whole database counts.

export const HAS_UNKNOWN_EXTENSION = `EXISTS (SELECT FROM pg_catalog.pg_extension
  WHERE extname <> ALL ('{${TRANSACTIONAL_EXTENSIONS.join()}}'))`;
export const HAS_FOREIGN_TABLE = "EXISTS (SELECT FROM pg_catalog.pg_foreign_table)";

/** The first words of the statements, besides queries and DML, that a rollback undoes. */
const TRANSACTIONAL_VERBS = new Set([
  ...["create", "alter", "drop", "truncate", "comment", "grant", "revoke", "reassign", "security"],
  ...["analyze", "analyse", "cluster", "refresh", "reindex", "lock", "explain", "do", "call"],
  ...["set", "reset", "show", "discard", "savepoint", "release", "rollback", "listen", "unlisten", "notify"],
  ...["prepare", "execute", "deallocate", "declare", "fetch", "move", "close"],
]);

/**
 * Matches SQL, also inside a routine's body, that writes a file, runs a program, or creates something
 * through which a later statement could. It is valid in JavaScript and in PostgreSQL.
 */
const EXTERNAL_SQL = String.raw`(^|\W)(copy\s[^;]*\s(to\s+e?['$%]|program\W)|create\s+extension|foreign\s+(table|schema)|language\s+['"]?(c|internal)(\W|$))`;

/** Returns the names of the built-in functions that are not known to act only inside their transaction. */
export async function readExternalFunctions(session: Session): Promise<Set<string>> {
  const rows = await session.ask(
    `SELECT proname FROM pg_proc WHERE oid < ${FIRST_USER_OID} AND provolatile = 'v' AND proname <> ALL ($1)
      AND prorettype <> 'trigger'::regtype`,
    [formatArray([...EFFECT_FREE_FUNCTIONS, ...TRANSACTIONAL_FUNCTIONS])],
  );
  return new Set(rows.map(([name]) => name ?? ""));
}

/** Whether the script's own text stays inside its transaction. Quoted text counts, since it may be code. */
export function isScriptContained(script: Script, externalFunctions: Set<string>): boolean {
  return script.every((statement) => {
    const text = statement.text.toLowerCase();
    if (text.match(/\w+/g)?.some((word) => externalFunctions.has(word))) return false;
    if (isExplainable(statement)) return true;
    return TRANSACTIONAL_VERBS.has(statement.words[0] ?? "") && !mayActExternally(text);
  });
}

/** JavaScript's matcher would scan to the end from every COPY. Whatever follows a later one also follows the first. */
function mayActExternally(text: string): boolean {
  return text.split(";").some((part) => {
    let copyCount = 0;
    return new RegExp(EXTERNAL_SQL).test(
      part.replace(/\bcopy(?=\s)/g, (word) => (copyCount++ === 0 ? word : "_")),
    );
  });
}

/** Whether all code in the database stays inside its transaction. It reads every definition, so it is only for recovery. */
export async function isDatabaseContained(
  session: Session,
  externalFunctions: Set<string>,
): Promise<boolean> {
  const rows = await session.askOrTimeOut(
    `SELECT ${HAS_UNKNOWN_EXTENSION} OR ${HAS_FOREIGN_TABLE}
      OR EXISTS (SELECT FROM pg_proc p JOIN pg_language l ON l.oid = prolang
        WHERE p.oid >= ${FIRST_USER_OID} AND NOT ${isKnownExtensionMember("p.tableoid", "p.oid")}
          AND (NOT lanpltrusted AND (lanname <> 'internal' OR provolatile = 'v')
            OR prosrc ~* $2 OR regexp_split_to_array(lower(prosrc), '[^a-z0-9_]+') && $1))
      OR EXISTS (SELECT FROM (
          SELECT oid, prosqlbody FROM pg_proc UNION ALL SELECT oid, proargdefaults FROM pg_proc
          UNION ALL SELECT oid, ev_action FROM pg_rewrite UNION ALL SELECT oid, adbin FROM pg_attrdef
          UNION ALL SELECT oid, conbin FROM pg_constraint UNION ALL SELECT oid, tgqual FROM pg_trigger
          UNION ALL SELECT oid, polqual FROM pg_policy UNION ALL SELECT oid, polwithcheck FROM pg_policy
        ) expression (oid, tree), regexp_matches(tree::text, ':(?:funcid|opfuncid) ([0-9]+)', 'g') called
        WHERE expression.oid >= ${FIRST_USER_OID}
          AND called[1]::oid IN (SELECT oid FROM pg_proc WHERE oid < ${FIRST_USER_OID} AND proname = ANY ($1)))`,
    [formatArray([...externalFunctions]), EXTERNAL_SQL],
  );
  return rows?.[0]?.[0] === "f";
}
