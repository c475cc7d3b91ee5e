import type { Dialect } from "../../../../src/sql/statement.js";
import { parseBody } from "../fields.js";
import { scalarReader } from "./scalars.js";
import { isJson, type Member, type Value, type Values, type ValueType } from "./value-types.js";

export interface RowError {
  reason: "invalid" | "stopped";
  /** The field, with the path to a nested value: `items[2].price`. */
  location: string;
  message: string;
}

type Reader = (given: unknown) => Value | RowError;
type OfKind<Kind> = ValueType & { kind: Kind };

export const isPlainObject = (value: unknown): value is object =>
  typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;

const isError = (read: Value | RowError): read is RowError =>
  typeof read === "object" && read !== null && !Array.isArray(read);
const invalid = (message: string, location = ""): RowError => ({ reason: "invalid", location, message });

function within(step: string, { location, message }: RowError): RowError {
  return invalid(
    message,
    location === "" || location.startsWith("[") ? step + location : `${step}.${location}`,
  );
}

/** Makes a function that reads a row's JSON as values for these columns. */
export function rowReader(
  columns: Member[],
  ignoreUnknown: boolean,
  dialect: Dialect,
): (json: object) => Values | RowError {
  /** Names match in any letter case. */
  function membersReader(members: Member[], readerOf = partReader): (json: object) => Values | RowError {
    const places = new Map(members.map(({ name }, place) => [name.toLowerCase(), place]));
    members.forEach(({ name }, place) => places.set(name, place));
    const readers = members.map(({ type }) =>
      dialect === "postgres" && isJson(type) ? refuseJsonNull(readerOf(type)) : readerOf(type),
    );
    return (json) => {
      const values: Values = [];
      for (const [name, given] of Object.entries(json)) {
        const place = places.get(name) ?? places.get(name.toLowerCase());
        if (place === undefined && ignoreUnknown) continue;
        if (place === undefined) return invalid(`no such field: ${name}.`, name);
        if (place in values) return invalid(`The row has ${name} twice.`, name);
        const value = (readers[place] as Reader)(given);
        if (isError(value)) return within(name, value);
        values[place] = value;
      }
      return values;
    };
  }

  function valueReader(type: ValueType): Reader {
    if (type.kind === "scalar") {
      const [read, error] = [scalarReader(type.name), invalid(`The value is not a valid ${type.name}.`)];
      return (given) => (given === null ? null : (read(given) ?? error));
    }
    const read = type.kind === "list" ? listReader(type) : objectReader(type);
    return (given) => (given === null ? null : read(typeof given === "string" ? parsed(given) : given));
  }

  /** An engine refuses a text that is too long for its column, but Trino cuts one short in a nested value. */
  function partReader(type: ValueType): Reader {
    const read = valueReader(type);
    const most = Number(/^(?:var)?char\((\d+)\)$/.exec(type.name)?.[1]);
    if (!most) return read;
    return (given) => {
      const value = read(given);
      const tooLong = typeof value === "string" && value.length > most && Array.from(value).length > most;
      return tooLong ? invalid(`The value is too long for ${type.name}.`) : value;
    };
  }

  function listReader(type: OfKind<"list">): Reader {
    const { item, length, dimensions = 1 } = type;
    const readItem = partReader(item);
    const mayNest = dimensions > 1 && item.kind === "scalar" && !isJson(item);
    const readInner = mayNest ? listReader({ ...type, dimensions: dimensions - 1 }) : readItem;
    return (given) => {
      if (!Array.isArray(given)) return invalid(`The value must be an array, for ${type.name}.`);
      if (length !== undefined && given.length !== length)
        return invalid(`The array must have ${length} items, for ${type.name}.`);
      const values: Values = [];
      for (const each of given) {
        const value = Array.isArray(each) ? readInner(each) : readItem(each);
        if (isError(value)) return within(`[${values.length}]`, value);
        values.push(value);
      }
      return values;
    };
  }

  function objectReader(type: OfKind<"struct" | "union" | "map">): Reader {
    const read = type.kind === "map" ? pairsReader(type) : membersReader(type.members);
    return (given) => {
      if (!isPlainObject(given)) return invalid(`The value must be an object, for ${type.name}.`);
      const values = read(given);
      if (type.kind === "map" || isError(values)) return values;
      // Trino fails at a subscript past a list's end.
      values.length = type.members.length;
      if (type.kind === "struct") return values;
      const isOne = values.filter((value) => value !== null).length === 1;
      return isOne ? values : invalid(`The object must give one member of ${type.name}.`);
    };
  }

  function pairsReader(type: OfKind<"map">): (json: object) => Values | RowError {
    const [readKey, readValue] = [partReader(type.key), partReader(type.value)];
    return (json) => {
      const pairs: Values = [];
      for (const [name, given] of Object.entries(json)) {
        const [key, value] = [readKey(name), readValue(given)];
        if (isError(key)) return invalid(`The key is not a valid ${type.key.name}.`, name);
        if (isError(value)) return within(name, value);
        pairs.push([key, value]);
      }
      return pairs;
    };
  }

  return membersReader(columns, valueReader);
}

/** PostgreSQL's `json_populate_recordset` would store a field's JSON null as SQL NULL. */
function refuseJsonNull(read: Reader): Reader {
  return (given) =>
    typeof given === "string" && given.trim() === "null"
      ? invalid(
          "The JSON value null cannot be streamed to PostgreSQL. Send null for SQL NULL, or use a query.",
        )
      : read(given);
}

/** A nested value may come as its JSON text. Undefined if the text is not JSON. */
function parsed(text: string): unknown {
  try {
    return parseBody(text);
  } catch {
    return undefined;
  }
}
