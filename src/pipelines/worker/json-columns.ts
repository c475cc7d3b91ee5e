import type { Members } from "./json-members.js";
import { MARKED_TEXT } from "./json-text.js";
import { MISSING } from "./readings.js";
import { checkWidth } from "./source.js";

const NUMBER_PLACEHOLDERS = new Set(
  [...MISSING, "NaN", "Infinity", "-Infinity"].map((text) => JSON.stringify(text)),
);

/** A key's place in each line, and what its values have been. */
export interface JsonColumn {
  name: string;
  place: number;
  hasStrings: boolean;
  /** A string other than those that stand for a missing or non-finite number. */
  hasWords: boolean;
  /** A string that an extract has marked as text. */
  hasMarkedText: boolean;
  hasNested: boolean;
  /** Numbers and booleans. */
  hasOthers: boolean;
}

/** Lays out objects as lines, with a column for each key in the order in which they first appear. */
export class JsonColumns {
  private readonly byName = new Map<string, JsonColumn>();
  /** Most objects have the keys of the one before. */
  private last: { keys: string; columns: JsonColumn[] } = { keys: "[]", columns: [] };

  get all(): JsonColumn[] {
    return [...this.byName.values()];
  }

  /** Undefined: a key is there twice. */
  lineOf({ keys, values }: Members): string | undefined {
    if (keys !== this.last.keys) {
      const names = JSON.parse(keys) as string[];
      if (new Set(names).size < names.length) return undefined;
      this.last = { keys, columns: names.map((name) => this.columnOf(name)) };
    }
    const fields = new Array<string>(this.byName.size || 1).fill("null");
    for (const [at, column] of this.last.columns.entries()) {
      const text = (fields[column.place] = values[at] ?? "null");
      if (text.startsWith('"')) {
        column.hasStrings = true;
        column.hasWords ||= !NUMBER_PLACEHOLDERS.has(text);
        column.hasMarkedText ||= MARKED_TEXT.test(text);
      } else if (text.startsWith("{") || text.startsWith("[")) column.hasNested = true;
      else if (text !== "null") column.hasOthers = true;
    }
    return `${fields.join("\t")}\n`;
  }

  private columnOf(name: string): JsonColumn {
    const place = this.byName.size;
    const column = this.byName.get(name) ?? {
      name,
      place,
      hasStrings: false,
      hasWords: false,
      hasMarkedText: false,
      hasNested: false,
      hasOthers: false,
    };
    checkWidth(this.byName.set(name, column).size);
    return column;
  }
}
