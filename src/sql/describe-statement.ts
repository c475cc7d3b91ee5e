import type { Token } from "../engines/server/syntax.js";
import { type Dialect, formatTableName, type Statement, UNKNOWN } from "./statement.js";

/** They are stored with the job. */
const MAX_MUTATED = 16;
const MAX_FILLED = 100;

const toSet = (words: string): Set<string> => new Set(words.split(" "));

const QUERY_VERBS = toSet("( select with values table from pivot unpivot pivot_wider pivot_longer");
const DDL_VERBS = toSet("create drop alter");
const VERBS_WITHOUT_ROWS = toSet(
  "abort begin checkpoint close cluster comment commit deallocate declare deny discard do end force grant listen lock " +
    "notify prepare reassign refresh reindex release reset revoke rollback savepoint security set start unlisten use vacuum",
);
const OTHER_VERBS = toSet(
  "analyse analyze attach call copy desc describe detach execute explain export fetch import install load move pragma " +
    "show summarize",
);
const DDL_MODIFIERS = toSet(
  "or replace global local temp temporary unlogged unique recursive persistent constraint trusted procedural foreign",
);
const MUTATIONS = toSet("UPDATE DELETE MERGE TRUNCATE_TABLE");

/** The words from each DML verb up to its table. */
const DML_HEAD =
  /^(?:(insert)(?: or \w+)? into|(update)|(delete) from|(merge) into|(truncate)(?: table)?)(?: only)?(?= )/;
const NAME_PART = String.raw`"(?:[^"]|"")+"|\x60[^\x60]+\x60|[\w$\u0080-\uffff]+`;
const QUALIFIED_NAME = new RegExp(String.raw`(?:${NAME_PART})(?:\s*\.\s*(?:${NAME_PART})){0,2}`, "y");

interface Description extends Statement {
  isTemporary?: boolean;
}

/** Describes a job by the keywords of its statements, so that no syntax of an engine's own can hide their kind. */
export function describeScript(sql: string, statements: Token[][], dialect: Dialect): Statement {
  const parts = statements.map((tokens) => new StatementReader(sql, tokens, dialect).describe());
  const [first = UNKNOWN] = parts;
  const { type, read, table } = parts.length > 1 ? { type: "SCRIPT", read: false, table: undefined } : first;
  const mutates = [...new Set(parts.flatMap((part) => part.mutates ?? []))].slice(0, MAX_MUTATED);
  const fills = (parts.length > 1 ? parts : [])
    .flatMap((part) =>
      part.type === "CREATE_TABLE_AS_SELECT" && !part.isTemporary ? (part.table ?? []) : [],
    )
    .slice(0, MAX_FILLED);
  return {
    type,
    read,
    ...(first.noRows && parts.every(({ noRows }) => noRows) && { noRows: true }),
    ...(table !== undefined && { table }),
    ...(mutates.length > 0 && { mutates }),
    ...(fills.length > 0 && { fills }),
  };
}

class StatementReader {
  private readonly words: string[];
  /** For each word, the number of parentheses around it. */
  private readonly depths: number[];

  constructor(
    private readonly sql: string,
    private readonly tokens: Token[],
    private readonly dialect: Dialect,
  ) {
    this.words = tokens.map(({ word }) => word);
    let depth = 0;
    this.depths = this.words.map((word) => (depth += Number(word === "(") - Number(word === ")")));
  }

  describe(): Description {
    const [verb = ""] = this.words;
    if (QUERY_VERBS.has(verb)) return this.describeQuery();
    if (DDL_VERBS.has(verb)) return this.describeDdl(verb);
    if (VERBS_WITHOUT_ROWS.has(verb)) return { type: verb.toUpperCase(), read: false, noRows: true };
    if (OTHER_VERBS.has(verb)) return { type: verb.toUpperCase(), read: false };
    return this.describeDml(0) ?? UNKNOWN;
  }

  /** A query can write through a WITH clause, INTO or a row lock. */
  private describeQuery(): Description {
    const { words } = this;
    // A statement in a WITH clause follows its opening parenthesis, and the main one the last closing one.
    const writes = words.flatMap((word, index) =>
      words[0] === "with" && (word === "(" || word === ")") ? (this.describeDml(index + 1) ?? []) : [],
    );
    const main = writes.at(-1);
    if (main) return { ...main, mutates: writes.flatMap(({ mutates }) => mutates ?? []) };

    let index = this.findTopLevel("into");
    if (index < 0) {
      const locksRows = words.some(
        (word, at) => word === "for" && /^(update|share|no|key)$/.test(words[at + 1] ?? ""),
      );
      return { type: "SELECT", read: !locksRows };
    }
    let isTemporary = false;
    while (DDL_MODIFIERS.has(words[++index] ?? "") || words[index] === "table")
      isTemporary ||= /^temp(orary)?$/.test(words[index] ?? "");
    return {
      type: "CREATE_TABLE_AS_SELECT",
      read: false,
      noRows: true,
      table: this.readName(index),
      isTemporary,
    };
  }

  private describeDml(index: number): Description | undefined {
    const [head, ...verbs] = DML_HEAD.exec(this.words.slice(index, index + 6).join(" ")) ?? [];
    const table = head === undefined ? undefined : this.readName(index + head.split(" ").length);
    if (table === undefined) return undefined;
    const type = head?.startsWith("truncate") ? "TRUNCATE_TABLE" : verbs.join("").toUpperCase();
    // UPDATE and TRUNCATE are not reserved, so in a query each may be a column's name.
    const setIndex = this.words.slice(index, index + 12).indexOf("set");
    if (index > 0 && (type === "TRUNCATE_TABLE" || (type === "UPDATE" && setIndex < 0))) return undefined;
    const noRows = this.depths[index] === 0 && this.findTopLevel("returning") < 0;
    return { type, read: false, noRows, table, mutates: MUTATIONS.has(type) ? [table] : [] };
  }

  private describeDdl(verb: string): Description {
    const { words } = this;
    let index = 1;
    while (DDL_MODIFIERS.has(words[index] ?? "")) index++;
    const isTemporary = words.slice(1, index).some((word) => word.startsWith("temp"));
    const object = words[index] === "materialized" ? "materialized_view" : (words[index] ?? "");
    if (!/^[a-z_]{1,32}$/.test(object)) return UNKNOWN;
    const type = `${verb}_${object}`.toUpperCase();
    if (object !== "table") return { type, read: false, noRows: true };
    const [prefix = ""] =
      /^(if (not )?exists )?(only )?/.exec(words.slice(index + 1, index + 6).join(" ")) ?? [];
    const table = this.readName(index + prefix.split(" ").length);
    const isFilled = verb === "create" && this.findTopLevel("as") >= 0;
    return {
      type: isFilled ? "CREATE_TABLE_AS_SELECT" : type,
      read: false,
      noRows: true,
      table,
      isTemporary,
    };
  }

  private findTopLevel(keyword: string): number {
    const { words, depths } = this;
    return words.findIndex(
      (word, index) => word === keyword && depths[index] === 0 && !/^(\.|as)$/.test(words[index - 1] ?? ""),
    );
  }

  private readName(index: number): string | undefined {
    QUALIFIED_NAME.lastIndex = this.tokens[index]?.start ?? this.sql.length;
    const parts = QUALIFIED_NAME.exec(this.sql)?.[0].match(new RegExp(NAME_PART, "g"));
    if (!parts) return undefined;
    const names = parts.map((part) =>
      /^["`]/.test(part) ? part.slice(1, -1).replaceAll('""', '"') : part.toLowerCase(),
    );
    return formatTableName(names, this.dialect);
  }
}
