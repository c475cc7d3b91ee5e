import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { Sandbox } from "../../src/pipelines/worker/sandbox.js";
import { read } from "./read-files.js";

const JSON_LINES = { name: "t.jsonl" };
const createTable = (type: string) => ({ table: [{ name: "v", type }] });

/** Returns the type and the values of the second column of a file with these fields. */
async function readColumn(fields: string[], options = {}, delimiter = ",") {
  const lines = [["id", "v"], ...fields.map((field, index) => [index, field])];
  const rows = await read(lines.map((line) => `${line.join(delimiter)}\n`).join(""), options);
  return rows.map((row) => row[1]);
}

async function createParquet(query: string) {
  const folder = await mkdtemp(join(tmpdir(), "fairslot-parquet-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  const sandbox = await Sandbox.open({ folder, threads: 1, buffersMb: 128 });
  await sandbox.rows(`COPY (${query}) TO '${folder}/t' (FORMAT parquet)`);
  return readFile(join(folder, "t"));
}

describe("quotes and delimiters", () => {
  test.each([
    ['id\ttitle\n1\t"Night" and other tales\n2\tPlain\n', "line 2: text follows the quote"],
    ['item;note;qty\nbolt;"M6 zinc;4\nnut;plain;9\n', "line 2: a quote opens here and never closes"],
    ['item;note;price\nbolt;"M6" zinc;4,50\nnut;plain;9,25\n', "line 2: text follows the quote"],
    ['item;"note;qty\nbolt;zinc;4\n', "line 1: a quote opens here"],
    ['id,note\n1,"5 inch\n2,plain\n3,"7 inch\n', "line 2: text follows the quote"],
    [
      'id\tnote\n1\t"5 inch\n2\tplain\n3\tends 7"\n4\tlast\n',
      "line 2: a quote opens here and closes on a later",
    ],
  ])(
    "a stray quote in %j is refused with its line, and read with no quote character",
    async (content, message) => {
      await expect(read(content)).rejects.toThrow(new RegExp(`${message}.*--quote ''`));
      const [, ...rows] = await read(content, { quote: "" });
      expect(rows).toHaveLength(content.split("\n").length - 2);
      expect(rows[0][1]).toBe(content.split("\n")[1].split(/[\t;]|(?<=^\d),/)[1]);
    },
  );

  test.each(["", "Title\n\n"])("another quote character is honoured below %j", async (title) => {
    expect(await read(`${title}a,b\n'x,''y',"z\n`, { quote: "'" })).toEqual([
      ["a VARCHAR", "b VARCHAR"],
      ["x,'y", '"z'],
    ]);
  });

  test("a quoted value may span rows if the quote is given", async () => {
    expect((await read('id\tnote\n1\t"a\n2\tb"\n', { quote: '"' }))[1]).toEqual(["1", "a\n2\tb"]);
  });

  test("a sep= line names the delimiter", async () => {
    expect(await read("sep=~\nitem~qty\nbolt~4\n")).toEqual([
      ["item VARCHAR", "qty BIGINT"],
      ["bolt", "4"],
    ]);
  });

  test("a value that is quoted without need is text, unless the file quotes its numbers", async () => {
    expect(await readColumn(['"1.10"', '"NA"'])).toEqual(["v VARCHAR", "1.10", "NA"]);
    expect((await readColumn([...Array(3000).fill("1"), '"NA"'], { mayGuess: true })).at(-1)).toBe("NA");
    expect(await readColumn(['"1,234.5"', "2"])).toEqual(["v DOUBLE", "1234.5", "2.0"]);
    expect((await read('"id","v"\n"1","2.5"\n'))[0]).toEqual(["id BIGINT", "v DOUBLE"]);
  });

  test("the quotes of PostgreSQL's FORCE_QUOTE * mark no text", async () => {
    expect(await read('id,price,day\n"1","1.50","2027-01-31"\n"2",,\n')).toEqual([
      ["id BIGINT", "price DOUBLE", "day DATE"],
      ["1", "1.5", "2027-01-31"],
      ["2", null, null],
    ]);
  });

  test("the quotes that Excel puts around a comma in tab-separated text mark no text", async () => {
    expect(await readColumn(['"1,234.50"', "3"], {}, "\t")).toEqual(["v DOUBLE", "1234.5", "3.0"]);
    expect(await readColumn(['"1,234.50"', '"3"'], {}, "\t")).toEqual(["v VARCHAR", "1,234.50", "3"]);
  });

  test("only an extract's ' is removed from a formula", async () => {
    expect((await read(`id,"v"\n1,"'=A1"\n`))[1]).toEqual(["1", "=A1"]);
    expect((await read(`id,"v"\n1,"'=A1"\n`, { escapeFormulas: false }))[1]).toEqual(["1", "'=A1"]);
    expect(await readColumn(["'=A1"])).toEqual(["v VARCHAR", "'=A1"]);
  });
});

describe.each([false, true])("a new column (by the first rows: %s)", (mayGuess) => {
  test.each([
    ["DECIMAL(38,2)", "99999999999999.99", "1.25"],
    ["DECIMAL(38,1)", "9007199254740993.0", "0.5"],
    ["DECIMAL(38,20)", "0.12345678901234567891"],
    ["DOUBLE", "0.30000000000000004", "1e+300"],
    ["VARCHAR", "1e400", "5"],
    ["VARCHAR", "1e-400", "5"],
    ["VARCHAR", "1.2345678901234567891e5"],
    ["VARCHAR", `1${"0".repeat(30)}.5`, "0.12345678901"],
    ["VARCHAR", "192.168.100.200", "172.116.254.101"],
    ["VARCHAR", "1.100.200", "555.123.456"],
    ["VARCHAR", "1.10", "1.1", "1.20"],
  ])("is %s for %s", async (type, ...values) => {
    expect(await readColumn(values, { mayGuess })).toEqual([`v ${type}`, ...values]);
  });

  test("keeps addresses as text where dots group thousands", async () => {
    expect(await readColumn(["192.168.100.200"], { mayGuess }, ";")).toEqual([
      "v VARCHAR",
      "192.168.100.200",
    ]);
    expect(await readColumn(["1.234.567"], { mayGuess }, ";")).toEqual(["v BIGINT", "1234567"]);
  });

  test("is a number if trailing zeros merge no values", async () => {
    expect(await readColumn(["1.50", "2.25", "3"], { mayGuess })).toEqual(["v DOUBLE", "1.5", "2.25", "3.0"]);
    expect(await readColumn(["1.50", "2.5"], { mayGuess })).toEqual(["v DOUBLE", "1.5", "2.5"]);
  });

  test("needs the century of two-digit years", async () => {
    const dates = ["15-Mar-68", "20-Apr-49 10:30"];
    await expect(readColumn(dates, { mayGuess })).rejects.toThrow(
      /line 2: "15-Mar-68".*--two-digit-year-start/,
    );
    expect(await readColumn(dates, { mayGuess, twoDigitYearStart: 1950 })).toEqual([
      "v TIMESTAMP",
      "1968-03-15 00:00:00",
      "2049-04-20 10:30:00",
    ]);
  });
});

test.each([
  ["1.1", "1.10"],
  ["1.10", "1.1"],
  ["1.5", "99999999999999.99"],
  ["1.5", "1e400"],
])("a plan that goes by rows of %s fails on a late %s", async (usual, late) => {
  await expect(readColumn([...Array(2500).fill(usual), late], { mayGuess: true })).rejects.toThrow(
    "unlike the first",
  );
});

test("dateOrder applies to dates with dots", async () => {
  expect(await readColumn(["01.02.2027"], { dateOrder: "MDY" })).toEqual(["v DATE", "2027-01-02"]);
});

test("JSON's numbers keep their digits, and its strings stay text", async () => {
  const content = '{"a":99999999999999.99,"b":"1.10","c":1.10}\n{"a":1.25,"b":1.1,"c":1.1}\n';
  expect(await read(content, JSON_LINES)).toEqual([
    ["a DECIMAL(38,2)", "b VARCHAR", "c DOUBLE"],
    ["99999999999999.99", "1.10", "1.1"],
    ["1.25", "1.1", "1.1"],
  ]);
});

describe("an existing column", () => {
  test.each([
    ["DOUBLE", "0.10000000000000001", "99999999999999.99"],
    ["DOUBLE", "9007199254740992", "9007199254740993"],
    ["DOUBLE", "1e300", "1e400"],
    ["FLOAT", "0.1", "16777217"],
    ["FLOAT", "0.100000001", "0.123456789"],
    ["numeric(5,-2)", "1200", "1250"],
    ["money(2)", "$1.230", "$1.239"],
    ["TIMESTAMP", "2027-01-01 10:00:00.123456000", "2027-01-01 10:00:00.123456789"],
    ["TIMESTAMP_S", "2027-01-01 10:00:00.000", "2027-01-01 10:00:00.5"],
    ["timestamp(3) with time zone", "2027-01-01T10:00:00.123Z", "2027-01-01T10:00:00.1234Z"],
    ["time(0) without time zone", "10:00:01", "10:00:00.6"],
    ["TIME", "10:00:00", "10:00:00+02"],
    ["INTERVAL", "1.5 seconds", "0.0000005 seconds"],
    ["character varying(3)", '"ab "', '"abc  "'],
    ["INTEGER[]", '"[1, 2.0, null]"', '"[1, 2.5]"'],
    ["numeric(6,2)[]", '"{1.25,NULL}"', '"{1.25,1.239}"'],
    ['STRUCT("a" DECIMAL(6,2), "b" VARCHAR)', `"{'a': 1.2, 'b': v1.2.3}"`, `"{'a': 1.239, 'b': x}"`],
  ])("of %s takes %s, and refuses %s with its line", async (type, exact, inexact) => {
    const value = inexact.replaceAll('"', "");
    for (const mayGuess of [false, true])
      expect(
        await read(`v\n${exact}\n`, { ...createTable(type), mayGuess, fieldDelimiter: ";" }),
      ).toHaveLength(2);
    const content = `v\n${exact}\n${inexact}\n`;
    await expect(read(content, createTable(type))).rejects.toThrow(
      `line 3: ${JSON.stringify(value)} in column v`,
    );
    await expect(read(content, { ...createTable(type), mayGuess: true })).rejects.toThrow(
      /line 3|unlike the first/,
    );
  });

  test("of a schema is checked too", async () => {
    const schema = [{ name: "v", type: "FLOAT64" }];
    await expect(read("v\n99999999999999.99\n", { schema })).rejects.toThrow(
      "would be rounded to fit DOUBLE",
    );
  });

  test.each([
    ["DOUBLE", "5::BIGINT", "9007199254740993"],
    ["FLOAT", "0.5::DOUBLE", "0.123456789"],
    ["DATE", "TIMESTAMP '2027-01-01'", "'2027-01-01 00:00:01'"],
    ["TIMESTAMP", "TIMESTAMP_NS '2027-01-01'", "'2027-01-01 00:00:00.123456789'"],
    ["BOOLEAN", "1", "5"],
    ["INTEGER[]", "[1.0]", "[1.5]"],
  ])("of %s takes Parquet's %s, and refuses %s with its row", async (type, exact, inexact) => {
    const readParquet = async (query: string) =>
      read({ "t.parquet": await createParquet(query) }, createTable(type));
    expect(await readParquet(`SELECT ${exact} AS v`)).toHaveLength(2);
    await expect(readParquet(`SELECT unnest([${exact}, ${inexact}]) AS v`)).rejects.toThrow(
      "t.parquet, row 2",
    );
  });
});

test("Parquet files of different types do not round each other", async () => {
  const floats = await createParquet("SELECT 0.5::DOUBLE AS v");
  const readWith = async (value: string) =>
    read({ "a.parquet": floats, "b.parquet": await createParquet(`SELECT ${value}::BIGINT AS v`) });
  expect((await readWith("5")).at(-1)).toEqual(["5.0"]);
  await expect(readWith("9007199254740993")).rejects.toThrow(
    'b.parquet: "9007199254740993" in column v would change',
  );
});

describe("packed files", () => {
  const CSV = "id,name\n1,Zoë\n";
  const JSON_LINE = '{"id":1,"name":"Zoë"}\n';
  const encodeUtf16 = (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le");

  test.each([
    ["t.csv.gz", gzipSync(CSV)],
    ["gzip.csv", gzipSync(CSV)],
    ["plain.csv.gz", CSV],
    ["members.csv.gz", Buffer.concat([gzipSync("id,name\n"), gzipSync("1,Zoë\n")])],
    ["t.jsonl.gz", gzipSync(JSON_LINE)],
    ["utf16.txt", encodeUtf16("id\tname\r\n1\tZoë\r\n")],
    ["utf16be.csv.gz", gzipSync(encodeUtf16(CSV).swap16())],
    ["utf16.jsonl", encodeUtf16(JSON_LINE)],
    ["bom.jsonl", `\uFEFF${JSON_LINE}`],
  ])("%s is read by its content", async (name, content) => {
    expect(await read(content, { name })).toEqual([
      ["id BIGINT", "name VARCHAR"],
      ["1", "Zoë"],
    ]);
  });

  test.each([
    [gzipSync(CSV).subarray(0, -4), "t.csv is a truncated or corrupt gzip file"],
    [Buffer.concat([gzipSync(CSV), Buffer.from("2,Ben\n")]), "t.csv is a truncated or corrupt gzip file"],
    [gzipSync(""), "t.csv is empty"],
    [Buffer.from("id,name\n1,Ben\n", "utf16le"), "t.csv, line 1: it is not utf-8 text"],
  ])("a broken one is refused (%#)", async (content, message) => {
    await expect(read(content)).rejects.toThrow(message);
  });
});
