import type { DuckDBConnection } from "@duckdb/node-api";

/** DuckDB maps one character to one and has no NFKC, so text beyond ASCII goes through JavaScript. */
const MAPPINGS = {
  unicode_upper: { ascii: "upper", mapText: (text: string) => text.toUpperCase() },
  unicode_lower: { ascii: "lower", mapText: (text: string) => text.toLowerCase() },
  unicode_fold: { ascii: "lower", mapText: foldCase },
};

/** Unicode's full case folding, of the NFKC form. It leaves the dotless i, whose capital is I. */
function foldCase(text: string): string {
  const foldCharacter = (character: string): string => character.toLowerCase().toUpperCase().toLowerCase();
  return text.normalize("NFKC").replace(/[^ı]/gu, foldCharacter).normalize("NFKC");
}

export const mapCase = (name: keyof typeof MAPPINGS, text: string): string =>
  `if(strlen(${text}) = length(${text}), ${MAPPINGS[name].ascii}(${text}), ${name}(${text}))`;

export async function registerUnicodeFunctions(db: DuckDBConnection): Promise<void> {
  const { DuckDBScalarFunction, VARCHAR } = await import("@duckdb/node-api");
  for (const [name, { mapText }] of Object.entries(MAPPINGS)) {
    const scalarFunction = DuckDBScalarFunction.create({
      name,
      parameterTypes: [VARCHAR],
      returnType: VARCHAR,
      mainFunction(_, input, output) {
        const texts = input.getColumnVector(0);
        for (let row = 0; row < input.rowCount; row++) {
          const text = texts.getItem(row) as string | null;
          output.setItem(row, text === null ? null : mapText(text));
        }
        output.flush();
      },
    });
    db.registerScalarFunction(scalarFunction);
  }
}
