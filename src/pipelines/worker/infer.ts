import type { Kind } from "../column-types.js";
import type { LoadSpec } from "../spec.js";
import { areRivals, DOUBTS, isUsual, mayBeBorrowed, refuseBorrowed } from "./conventions.js";
import { type FractionProfile, profileFractions, resolveFractionTypes } from "./fractions.js";
import { refuseFirst } from "./misfits.js";
import { EXACT_DECIMAL, isMissing, type Reading, readingsFor } from "./readings.js";
import type { Sandbox } from "./sandbox.js";
import type { Source, SourceColumn } from "./source.js";
import { tally } from "./tally.js";

const SAMPLE = { rows: 2000, values: 400_000 };
/** These rule out most readings, which the rest of the sample is then spared. */
const FIRST_ROWS = 20;

const TWO_DIGIT_YEAR =
  "has a two-digit year. Set twoDigitYearStart (--two-digit-year-start) to the earliest year that it may be: 1950 reads 50 as 1950, and 49 as 2049.";

const KIND_WORDS: Partial<Record<Kind, string>> = {
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  date: "a date",
  timestamp: "a date and time",
};

/** A column of text, and what is learnt of it. */
export interface Question {
  index: number;
  column: SourceColumn;
  /** That of the column to be filled. Left out: the values decide. */
  kind?: Kind;
  /** The type of that column. */
  type?: string;
}

export interface Answer {
  /** Left out: it is text. */
  reading?: Reading;
  sql: string;
  isEmpty: boolean;
}

/** How the first rows say that a column is read. With no reading, it is text. */
export interface Guess {
  column: SourceColumn;
  type?: string;
  reading?: Reading;
  /** Of a new column of numbers with fractions. */
  fractions?: FractionProfile;
}

interface Survey extends Question {
  /** Those that fit every value seen. */
  readings: Reading[];
  /** The one that fitted the most. */
  nearest?: Reading;
  values: number;
  missing: number;
}

/** Some row calls for the source to be tidied. */
export class Untidy extends Error {}

/** Decides how to read each column by all of its values: a sample only says what to try first. */
export class Inference {
  constructor(
    private readonly sandbox: Sandbox,
    private readonly source: Source,
    private readonly load: LoadSpec,
  ) {}

  async answer(questions: Question[]): Promise<Answer[]> {
    const sampled = await this.sample(questions);
    const tried = await this.survey(sampled.map((each) => ({ ...each, readings: likeliest(each.readings) })));
    const doubtful = sampled.filter(
      ({ readings }, at) => readings.length > 0 && tried[at]?.readings.length === 0,
    );
    const retried = await this.survey(doubtful);
    const surveys = tried.map((each) => retried.find(({ index }) => index === each.index) ?? each);
    const concluded: Answer[] = [];
    for (const survey of surveys) concluded.push(await this.conclude(survey, surveys));
    const answers = await this.resolveFractions(questions, concluded);
    const choices = questions.flatMap((question, at) => {
      const { reading } = answers[at] ?? {};
      if (!reading?.convention) return [];
      const rivals = this.getCandidates(question).filter((other) => areRivals(reading, other));
      return { column: question.column, reading, rivals };
    });
    await refuseBorrowed(this.sandbox, this.source, this.load, choices);
    return answers;
  }

  /** Undefined unless the first rows leave each column one way to be read, which later ones can only rule out. */
  async guess(questions: Question[]): Promise<Guess[] | undefined> {
    const guesses: Guess[] = [];
    const surveys = await this.sample(questions);
    for (const survey of surveys) {
      const { column, kind, type, values, readings } = survey;
      const [reading, rival] = likeliest(readings);
      const misfit = reading ? kind === "integer" && reading.kind !== "integer" : kind && KIND_WORDS[kind];
      const unseen = values === 0 && (reading !== undefined || column.name === "");
      if (rival || misfit || unseen) return undefined;
      if (reading && mayBeBorrowed(reading, this.source, this.load)) return undefined;
      if (reading && (this.lacksCentury(reading) || this.isDottedCode(survey, reading, surveys)))
        return undefined;
      // Its scale is that of its longest fraction.
      if (reading?.type === EXACT_DECIMAL) return undefined;
      guesses.push({ column, type, reading });
    }
    const fractional = guesses.flatMap((guess) =>
      guess.type === undefined && guess.reading?.decimalMark
        ? { guess, text: guess.column.sql, reading: guess.reading }
        : [],
    );
    const profiles = await profileFractions(
      this.sandbox,
      this.source,
      fractional,
      getSampleRowCount(questions),
    );
    if (profiles.some(({ isPadded, fixedScale }) => isPadded && fixedScale === undefined)) return undefined;
    for (const [index, { guess }] of fractional.entries()) guess.fractions = profiles[index];
    return guesses;
  }

  private getCandidates({ kind, column }: Question): Reading[] {
    if (!kind && column.isText) return [];
    return readingsFor(kind ?? (column.isString ? "string" : "any"), this.load);
  }

  /** Gives each new column of fractions its exact type, or leaves it as text. */
  private async resolveFractions(questions: Question[], answers: Answer[]): Promise<Answer[]> {
    const columns = questions.flatMap(({ kind, column }, index) => {
      const reading = answers[index]?.reading;
      return !kind && reading?.decimalMark ? { index, text: column.sql, reading } : [];
    });
    const types = await resolveFractionTypes(this.sandbox, this.source, columns);
    return answers.map((answer, index) => {
      const column = columns.find((each) => each.index === index);
      if (!column) return answer;
      const type = types[columns.indexOf(column)];
      return type
        ? { ...answer, reading: { ...column.reading, type } }
        : { sql: column.text, isEmpty: false };
    });
  }

  private lacksCentury({ hasTwoDigitYear }: Reading): boolean {
    return hasTwoDigitYear === true && this.load.twoDigitYearStart === undefined;
  }

  /** 1.100.200 may be a version or a phone number, unless something shows that the file has decimal commas. */
  private isDottedCode({ kind }: Survey, reading: Reading, all: Survey[]): boolean {
    if (kind || reading.kind !== "integer" || reading.convention?.choice !== "COMMA") return false;
    const hasDecimalComma = ({ readings: [first], values }: Survey): boolean =>
      values > 0 && first?.decimalMark === ",";
    return this.load.decimalMark === undefined && !this.source.continental && !all.some(hasDecimalComma);
  }

  private async sample(questions: Question[]): Promise<Survey[]> {
    const allowed = ({ convention }: Reading): boolean =>
      !convention || (this.load[convention.option] ?? convention.choice) === convention.choice;
    const open = questions.map((question) => {
      const readings = this.getCandidates(question).filter(allowed);
      return { ...question, readings, values: 0, missing: 0 };
    });
    return this.survey(await this.survey(open, FIRST_ROWS), getSampleRowCount(questions));
  }

  /** One pass over the source, or over its first rows, for all of these columns. */
  private async survey(surveys: Survey[], rows?: number): Promise<Survey[]> {
    const tallies = await tally(this.sandbox, this.source, surveys, rows);
    if (tallies.some(({ untidy }) => untidy > 0)) throw new Untidy();
    return surveys.map((survey, at) => {
      const { all = 0, missing = 0, fitting = [] } = tallies[at] ?? {};
      const values = all - missing;
      const nearest = survey.readings[fitting.indexOf(Math.max(...fitting))] ?? survey.nearest;
      return {
        ...survey,
        values,
        missing,
        nearest,
        readings: survey.readings.filter((_, at) => fitting[at] === values),
      };
    });
  }

  private async conclude(survey: Survey, all: Survey[]): Promise<Answer> {
    const { column, kind, values, missing, nearest, readings } = survey;
    const expected = kind && KIND_WORDS[kind];
    const text =
      missing > 0 ? `CASE WHEN ${isMissing(column.sql)} THEN NULL ELSE ${column.sql} END` : column.sql;
    if (expected && nearest && readings.length === 0) {
      await this.refuseFirst(
        survey,
        `${text} IS NOT NULL AND NOT ${nearest.fits(text)}`,
        `is not ${expected}.`,
      );
    }
    const reading = values > 0 || expected ? await this.choose(survey, all) : undefined;
    if (!reading || this.isDottedCode(survey, reading, all))
      return { sql: column.sql, isEmpty: values + missing === 0 };
    if (this.lacksCentury(reading)) await this.refuseFirst(survey, `${text} IS NOT NULL`, TWO_DIGIT_YEAR);
    return { reading, sql: reading.value(text), isEmpty: false };
  }

  /** Where two readings fit, the file's other columns may show its habit. */
  private async choose(survey: Survey, all: Survey[]): Promise<Reading | undefined> {
    const [first, rival] = likeliest(survey.readings);
    if (!first?.convention || !rival || survey.values === 0) return first;
    const { option } = first.convention;
    const habits = new Set(
      all.flatMap(({ readings, values }) => {
        const [only, other] = likeliest(readings);
        return values > 0 && !other && only?.convention?.option === option ? [only.convention.choice] : [];
      }),
    );
    const usual = isUsual(first, this.source);
    if (usual && !habits.has("COMMA")) return first;
    if (!usual && habits.size === 1) return habits.has(first.convention.choice) ? first : rival;
    const { sql } = survey.column;
    await this.refuseFirst(
      survey,
      `${first.fits(sql)} AND ${first.value(sql)} <> ${rival.value(sql)}`,
      DOUBTS[option],
    );
    return first;
  }

  private refuseFirst(survey: Survey, condition: string, words: string): Promise<void> {
    return refuseFirst(this.sandbox, this.source, survey, { condition, words });
  }
}

/** The first reading, and the first that takes the other side of its convention. */
function likeliest([first, ...rest]: Reading[]): Reading[] {
  if (!first) return [];
  const rival = rest.find((other) => areRivals(first, other));
  return rival ? [first, rival] : [first];
}

const getSampleRowCount = (questions: Question[]): number =>
  Math.min(SAMPLE.rows, Math.ceil(SAMPLE.values / questions.length));
