import * as fc from "fast-check";

export interface TableColumn {
  name: string;
  /** As both DuckDB and PostgreSQL spell it. */
  type: string;
  /** The type in a table that a load of CSV or JSON creates, as DuckDB spells it. */
  loadedType: RegExp;
  values: (string | null)[];
}

/** Texts that look like other types, like a file's own syntax, or like formulas. */
const TEXT_FAMILIES = [
  ["1", "12", "007", "1.10", "1.1", "1e3", "-0", "NaN", "NA", "NULL", "\\N", ""],
  ["1,234", "1,5", "1.234,5", "2,25", ""],
  ["2027-01-31", "2027-02-01 10:00:00", "2027-02-01T10:00:00Z", "NA"],
  ["01/02/2027", "31.01.2027", "15-Mar-68", "Jan 31, 2027", "1 May 2027"],
  ["true", "false", "Total", "kg", "sep=;", "# a: b", "```", "\\.", "\uFFFD", "\uFEFFa"],
  [
    "+47 555 0100",
    "@ada",
    "-5 °C",
    "=1+1",
    "'=1+1",
    "''=A1",
    "'",
    "+SUM(A1)",
    "-2+3|cmd!A0",
    " =A1",
    "'@ada",
  ],
];
const anyText = fc.string({ unit: fc.constantFrom(...`ab1 ,;|\t\r\n"'\\=(é😀`), maxLength: 6 });
const date = fc.date({ min: new Date("1000-01-01Z"), max: new Date("9999-01-01Z"), noInvalidDate: true });
const formatDecimal = (units: bigint) =>
  String(units).replace(/\d+/, (digits) => digits.padStart(3, "0").replace(/..$/, ".$&"));

const TYPES: [type: string, loadedType: RegExp, values: fc.Arbitrary<string>][] = [
  ...TEXT_FAMILIES.map((family): (typeof TYPES)[number] => ["text", /VARCHAR/, fc.constantFrom(...family)]),
  ["text", /VARCHAR/, anyText],
  ["bigint", /BIGINT/, fc.bigInt(-(2n ** 63n) + 1n, 2n ** 63n - 1n).map(String)],
  ["float8", /DOUBLE/, fc.oneof(fc.double({ noNaN: true, noDefaultInfinity: true }), fc.nat(9)).map(String)],
  ["decimal(20,2)", /DECIMAL|DOUBLE/, fc.bigInt(-(10n ** 19n), 10n ** 19n).map(formatDecimal)],
  ["boolean", /BOOLEAN/, fc.boolean().map(String)],
  ["date", /DATE/, date.map((value) => value.toISOString().slice(0, 10))],
  ["timestamp", /TIMESTAMP$/, date.map((value) => value.toISOString().slice(0, -1).replace("T", " "))],
  [
    "timestamptz",
    /TIME ZONE/,
    date.map((value) => `${value.toISOString().slice(0, -1).replace("T", " ")}+00`),
  ],
];
const NAME_PATTERNS = ["c#", "c#", "c#", "c #", "c,#", "c;#", 'c"#', "=c#", "é#"];

/** Tables of 1 to 5 rows. Every column has a value in one of them, without which a file cannot show its type. */
export function createArbitraryTable(minWidth: number, maxWidth: number): fc.Arbitrary<TableColumn[]> {
  return fc.integer({ min: 1, max: 5 }).chain((rowCount) => {
    const column = fc.constantFrom(...TYPES).chain(([type, loadedType, value]) =>
      fc.record({
        name: fc.constantFrom(...NAME_PATTERNS),
        type: fc.constant(type),
        loadedType: fc.constant(loadedType),
        values: fc
          .array(fc.option(value, { freq: 4 }), { minLength: rowCount, maxLength: rowCount })
          .filter((values) => values.some((each) => each !== null)),
      }),
    );
    return fc
      .array(column, { minLength: minWidth, maxLength: maxWidth })
      .map((columns) =>
        columns.map((each, index) => ({ ...each, name: each.name.replace("#", String(index)) })),
      );
  });
}

export const quoteName = (name: string) => `"${name.replaceAll('"', '""')}"`;

export function selectRows(columns: TableColumn[]): string {
  const rows = columns[0].values.map((_, row) =>
    columns.map(
      ({ type, values }) =>
        `CAST(${values[row] === null ? "NULL" : `'${values[row].replaceAll("'", "''")}'`} AS ${type})`,
    ),
  );
  return `SELECT * FROM (VALUES (${rows.join("), (")})) AS v (${columns.map(({ name }) => quoteName(name)).join()})`;
}

/** Selects a table's columns as text, in the types of `columns`. A decimal goes by its digits, and not by a float's bits. */
export function selectAsText(columns: TableColumn[], from: string): string {
  const list = columns.map(({ name, type }) => `${quoteName(name)}::text::${type}::text`);
  return `SELECT ${list.join()} FROM ${from}`;
}
