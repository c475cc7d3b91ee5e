import { describe, expect, test } from "vitest";
import { read } from "./read-files.js";

const SALES = [
  ["zip VARCHAR", "total DOUBLE", "day DATE"],
  ["01234", "1234.5", "2027-01-31"],
  ["90210", "2.25", "2027-02-01"],
];
const JSON_LINES = { name: "t.jsonl" };
const numbered = (count: number) => Array.from({ length: count }, (_, at) => `${at},${at}\n`).join("");
const columns = (...list: string[]) => ({
  table: list.map((each) => ({ name: each.split(" ")[0], type: each.split(" ")[1] })),
});

test.each([
  ["a BOM and mixed line ends", "\uFEFFzip,total,day\r\n01234,1234.5,2027-01-31\n90210,2.25,2027-02-01"],
  [
    "a German spreadsheet's habits",
    "Umsatz;;\n;;\nzip;total;day\n01234;1.234,5;31.01.2027\n;;\n90210;2,25;01.02.2027\n",
  ],
  [
    "an American one's",
    'Sales\nExported,today\n\nzip,total,day,\n01234,"1,234.50",1/31/27,\n90210,2.25,2/1/27,\n',
    { twoDigitYearStart: 1950 },
  ],
  [
    "typed spaces and names of months",
    'zip, total, day\n01234, 1234.5, "Jan 31, 2027"\n  \n90210, 2.25, "February 1, 2027"\n',
  ],
  [
    "UTF-16",
    Buffer.from("\uFEFFzip\ttotal\tday\n01234\t1234.5\t31/01/2027\n90210\t2.25\t01/02/2027", "utf16le"),
    { encoding: "utf-16" },
  ],
  [
    "JSON",
    '{"zip":"01234","total":1234.5,"day":"31/01/2027"}\r\n\r\n{"zip":"90210","total":2.25,"day":"01/02/2027"}',
    JSON_LINES,
  ],
])("a file with %s reads as a clean one", async (_, content, load = {}) => {
  expect(await read(content, load)).toEqual(SALES);
});

test("no digit, sign or quoted space is lost, and a missing number is NULL", async () => {
  expect(
    await read(
      'id,phone,exact,note,n\n12345678901234567890,+4930,0.123456789012345678," a ",n/a\n1,+4940,1,"",2\n2,,1,NA,3\n',
    ),
  ).toEqual([
    ["id DECIMAL(38,0)", "phone VARCHAR", "exact DECIMAL(38,18)", "note VARCHAR", "n BIGINT"],
    ["12345678901234567890", "+4930", "0.123456789012345678", " a ", null],
    ["1", "+4940", "1.000000000000000000", "", "2"],
    ["2", null, "1.000000000000000000", "NA", "3"],
  ]);
});

test("every row decides a column's type, and not only the first", async () => {
  const rows = await read(`a,b\n${numbered(5000)}1.5,007\n`);
  expect([rows[0], rows.at(-1)]).toEqual([
    ["a DOUBLE", "b VARCHAR"],
    ["1.5", "007"],
  ]);
});

test("an accountant's negative amounts are numbers, and a footnote's number is not", async () => {
  expect(await read('a,b,c\n"(1,234.50)",2.25-,(1)\n3,-4,2\n')).toEqual([
    ["a DOUBLE", "b DOUBLE", "c VARCHAR"],
    ["-1234.5", "-2.25", "(1)"],
    ["3.0", "-4.0", "2"],
  ]);
  expect((await read("n\n(7)\n", columns("n INTEGER")))[1]).toEqual(["-7"]);
});

test.each(["# Source: till\n# Day: Monday\n", "sep=,\n", ""])(
  "one column is found below %j",
  async (notes) => {
    expect(await read(`${notes}n\nNaN\n1\n2\n`)).toEqual([["n DOUBLE"], ["nan"], ["1.0"], ["2.0"]]);
  },
);

describe("a plan that goes by the first rows", () => {
  const withLate = (usual: string, late: string) => `id,v\n${`1,${usual}\n`.repeat(2500)}2,${late}\n`;

  test.each([
    ["1", "n/a"],
    ["1.5", "-1e-3"],
    ["2027-01-31", "2027-2-1"],
    ["2027-01-31 10:00:00", "2027-02-01T10:00"],
    ["31/01/2027", "01/02/2027"],
    ["true", "FALSE"],
    ["word", "007"],
  ])("reads %s and a late %s as a survey of every row does", async (usual, late) => {
    const content = withLate(usual, late);
    expect(await read(content, { mayGuess: true })).toEqual(await read(content));
  });

  test.each([
    ["1", "007"],
    ["1", "1.5"],
    ["1", "+49"],
    ["1.5", "0.123456789012345678"],
    ["2027-01-31", "2027-01-31 10:00:00"],
    ["2027-01-31", "infinity"],
    ["2027-01-31 10:00:00", "2027-01-31 10:00:00+02"],
    ["31/01/2027", "01/31/2027"],
    ["true", "1"],
    ["word", " padded"],
  ])("fails on %s and a late %s", async (usual, late) => {
    await expect(read(withLate(usual, late), { mayGuess: true })).rejects.toThrow("unlike the first ones");
  });

  test("fails on a late number that would be rounded", async () => {
    const load = { mayGuess: true, ...columns("id INTEGER", "v DECIMAL(6,2)") };
    await expect(read(withLate("1.25", "1.239"), load)).rejects.toThrow("unlike the first ones");
  });

  test("is not made while they leave the order of dates open", async () => {
    const rows = await read(withLate("01/02/2027", "01/31/2027"), { mayGuess: true });
    expect(rows[1]).toEqual(["1", "2027-01-02"]);
  });
});

test("a table's own types decide how its columns are read, also with no header", async () => {
  const rows = await read("007,1.50,12.0\n", columns("n INTEGER", "code VARCHAR", "m BIGINT"));
  expect(rows[1]).toEqual(["007", "1.50", "12"]);
});

test("an option or another column settles what a value means", async () => {
  expect((await read('a,b\n01/02/2027,"1,234"\n', { dateOrder: "MDY", decimalMark: "COMMA" }))[1]).toEqual([
    "2027-01-02",
    "1.234",
  ]);
  expect((await read("a;b;c;d\n01/02/2027;13/02/2027;1.234;0,5\n"))[1]).toEqual([
    "2027-02-01",
    "2027-02-13",
    "1234",
    "0.5",
  ]);
});

describe.each([false, true])("several files (by the first rows: %s)", (mayGuess) => {
  test.each([
    [{ "de.csv": "city;n\nBonn;1,5\n", "us.csv": 'city,n\nNYC,"1,234"\n' }, 'us.csv: "1,234" in column n'],
    [{ "de.csv": "a;n\nx;1.234\n", "us.csv": "a,n\ny,1.5\n" }, 'de.csv: "1.234" in column n'],
    [{ "uk.csv": "a,b\n31/01/2027,\n", "us.csv": "a,b\n,01/02/2027\n" }, 'us.csv: "01/02/2027" in column b'],
    [
      { "uk.jsonl": '{"d":"31/01/2027"}\n', "us.jsonl": '{"d":"01/02/2027"}\n' },
      'us.jsonl: "01/02/2027" in column d',
    ],
  ])("do not settle each other's values: %j", async (files, message) => {
    await expect(read(files, { mayGuess })).rejects.toThrow(message);
  });

  test("are read if each shows its habit, needs none, or is told", async () => {
    const shown = "a;b\n31/01/2027;0,5\n01/02/2027;1,234\n";
    const files = { "1.csv": shown, "2.csv": shown, "3.csv": "a;b\n03/03/2027;7\n;n/a\n" };
    expect((await read(files, { mayGuess })).slice(4)).toEqual([
      ["2027-02-01", "1.234"],
      ["2027-03-03", "7.0"],
      [null, null],
    ]);
    const told = { mayGuess, dateOrder: "DMY", decimalMark: "COMMA" };
    const rows = await read({ "1.csv": shown, "2.csv": "a;b\n01/03/2027;1,235\n" }, told);
    expect(rows.at(-1)).toEqual(["2027-03-01", "1.235"]);
  });

  test("have their columns matched by name", async () => {
    const files = { "1.csv": "n,word\n1,a\n", "2.csv": "Word,n\nb,2\n", "3.csv": "Title\nword,n\nc,3\n" };
    expect((await read(files, { mayGuess })).slice(1).join(" ")).toBe("1,a 2,b 3,c");
    const table = { mayGuess, ...columns("n INTEGER", "word VARCHAR") };
    await expect(read({ ...files, "4.csv": "word,n\nx,4\nd,x\n" }, table)).rejects.toThrow("4.csv, line 3");
    await expect(read({ ...files, "4.csv": "n,n\n4,5\n" })).rejects.toThrow("4.csv has other columns");
  });
});

test("a carriage return in the first row of a rewritten file stays in its value", async () => {
  expect((await read('Title\na,b\n"x\ry",1\nz,2\n')).slice(1)).toEqual([
    ["x\ry", "1"],
    ["z", "2"],
  ]);
});

test("infinity fits a column of dates or times", async () => {
  const table = columns("a DATE", "b TIMESTAMP");
  expect((await read("a,b\ninfinity,-infinity\n", table))[1]).toEqual(["infinity", "-infinity"]);
});

test("JSON keeps every digit, and nested keys in any case", async () => {
  const lines = [
    String.raw`{"p":12345678901234567.89,"h":{"Content-Type":[1.10,-1E400,"a\\",2.50,"\":3.0"]},"":"x","a/~b":null}`,
    '{"h": {"content-type": 12345678901234567.89}, "a/~b":"null\\t", "p":1}',
  ];
  expect(await read(lines.join("\n"), JSON_LINES)).toEqual([
    ["p DECIMAL(38,2)", "h JSON", "column3 VARCHAR", "a/~b VARCHAR"],
    ["12345678901234567.89", String.raw`{"Content-Type":[1.10,-1E400,"a\\",2.50,"\":3.0"]}`, "x", null],
    ["1.00", '{"content-type":12345678901234567.89}', null, "null\t"],
  ]);
});

test.each([
  ["Staff,,\nname,city,role\nAnn,x,y\n", {}, "name"],
  ["Exported by,Ann,,\nname,a,b,n\nAnn,x,y,1\nBob,x,y,2\n", {}, "name"],
  ["Exported by:,Ann,,\nname,a,b,c\nAnn,x,y,z\n", {}, "name"],
  ["name,notes,,\nAnn,x,y,z\n", { skipLeadingRows: 1 }, "name"],
  ["name,,\nAnn,y,z\n", columns("name VARCHAR", "column2 VARCHAR", "column3 VARCHAR"), "name"],
])("a title is told from a header with unnamed columns in %j", async (content, load, first) => {
  const [header, row] = await read(content, load);
  expect([header[0], row[0]]).toEqual([`${first} VARCHAR`, "Ann"]);
});

test.each([
  ["a,b\nx,y\n,\n\n", []],
  ['"a","b"\n"x","y"\n"",""\n', []],
  ['a,b\nx,y\n"",\n', [["", null]]],
  ["a,b\nx,y\n\\N,\\N\n", [[null, null]]],
  ['a,b\nx,y\n"\\N","\\N"\n', [["\\N", "\\N"]]],
])("a blank row is left out, and one of NULLs or empty texts is not, in %j", async (content, rest) => {
  for (const title of ["", "Title\n\n"]) expect((await read(title + content)).slice(2)).toEqual(rest);
});

test("a number that needs no rounding fits a decimal, however it is written", async () => {
  const rows = await read("n\n1.2300\n123e-2\n0e-9\n1.2345e2\n.5\n", columns("n DECIMAL(6,2)"));
  expect(rows).toHaveLength(6);
});

test("a column's name stays a name", async () => {
  expect((await read('"a"") FROM x; --",b\'\nx,y\n'))[0]).toEqual(['a") FROM x; -- VARCHAR', "b' VARCHAR"]);
});

test.each([
  [
    "day,n\n01/01/2027,1\n\n01/02/2027,2\n",
    't.csv, line 4: "01/02/2027" in column day may have the day or the month first',
  ],
  ["a;n\nx;1.234\n", 't.csv, line 2: "1.234" in column n may have a decimal mark or a thousands mark'],
  [`a,b\n${numbered(3000)}1,2,3\n`, "t.csv, line 3002: expected 2 fields, and found 3"],
  ['a,b\n1,2\n3,"x\n4,5\n', "t.csv, line 3: a quote opens here and never closes"],
  ["country,2026,2027\nFR,1,2\n", "t.csv, line 1: it holds values, so it may be a row or the header"],
  ["a,n\nx,1\ny,2\nTotal,3\n", 't.csv, line 4: "Total" looks like a row of totals'],
  ["```csv\nname\nAda\n```\n", "t.csv, line 1: it is a Markdown fence"],
  ["```csv\nname,n\nAda,1\nBen,2\n```\n", "t.csv, line 1: it is a Markdown fence"],
  ["a,n\n,kg\nx,1\ny,2\n", 't.csv, line 2: "kg" stands above numbers'],
  [Buffer.from("a,n\nx,1\nZoë,2\n", "latin1"), "t.csv, line 3: it is not utf-8 text"],
  ["a,A\nx,y\n", "two columns named A"],
  ["n\n1\n1.5\n", 't.csv, line 3: "1.5" in column n is not a whole number', columns("n INTEGER")],
  ["d\n2027-01-31\n2027-02-30\n", 't.csv, line 3: "2027-02-30" in column d is not a date', columns("d DATE")],
  ["n,m\n1,2\n", "The file has a column m", columns("n INTEGER")],
  ['{"a":1}\n\n{"a":\n', "t.jsonl, line 3: it is not one whole JSON object", JSON_LINES],
  [
    '{"userId":1}\n{"userid":2}',
    "two columns named userid and userId, which differ only in case",
    JSON_LINES,
  ],
  ['{"a":1}\n{"a":1,"a":2}', "t.jsonl, line 2: the object has a key twice", JSON_LINES],
  ['{"a":1}\n\n7\n', "t.jsonl, line 3: it is not one whole JSON object", JSON_LINES],
  ['[{"n":1},{"n":1.5}]', 't.jsonl, object 2: "1.5" in column n', { ...JSON_LINES, ...columns("n INTEGER") }],
  ["name,notes,,\nAnn,x,y,z\nBob,z,w,v\n", "t.csv, line 1: it may be a title, or a header"],
  ["n\n1\n1.239\n", 't.csv, line 3: "1.239" in column n has more decimals', columns("n DECIMAL(6,2)")],
  ["n\n1\n4e-3\n", 't.csv, line 3: "4e-3" in column n has more decimals', columns("n DECIMAL(6,2)")],
  ["n\n1\nNaN\n", 't.csv, line 3: "NaN" in column n is not a whole number', columns("n INTEGER")],
  ["b\nAP9h\nno!\n", 't.csv, line 3: "no!" in column b is not base64', columns("b BLOB")],
  ["not parquet at all", "t.parquet", { name: "t.parquet" }],
])("an ambiguous or broken file is refused (%#)", async (content, message, load = {}) => {
  await expect(read(content, load)).rejects.toThrow(message);
});

test("a JSON object past the limit is refused with its line", async () => {
  const content = `{"v":"a line\u2028separator"}\n{"v":"${"x".repeat(5 * 2 ** 20)}"}\n`;
  await expect(read(content, JSON_LINES)).rejects.toThrow(
    "t.jsonl, line 2: the object is over the limit of 5 MiB",
  );
});
