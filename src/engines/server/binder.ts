import { misspelt } from "../../jobs/parameter-forms.js";
import type { Parameter } from "../../jobs/spec.js";
import { type Failed, failed } from "../engine.js";
import type { Token } from "./syntax.js";

/** How a server spells its placeholders. */
export type PlaceholderStyle = "?" | "$1";

/** With an @ directly after them, these form the operators <@ and ^@. */
const OPERATOR_PREFIXES = new Set(["<", "^"]);

const isNumbered = ({ word, placeholder }: Token): boolean => placeholder && /^\$\d/.test(word);

/** Finds the parameter of each placeholder. Positions count through the whole script. */
export class Binder {
  private readonly named = new Map<string, Parameter>();
  private readonly unused: Set<Parameter>;
  /** The `@name` tokens that are the end of an operator and its operand. */
  private readonly operands = new Set<Token>();
  /** Otherwise a ? is the engine's own: PostgreSQL has an operator of that name. */
  private readonly takesQuestionMarks: boolean;
  private questionMarkCount = 0;
  private placeholderError?: string;

  constructor(
    readonly sql: string,
    allTokens: Token[],
    private readonly parameters: Parameter[] = [],
  ) {
    for (const parameter of parameters)
      if (parameter.name !== undefined) this.named.set(parameter.name.toLowerCase(), parameter);
    this.unused = new Set(parameters.filter(({ name }) => name === undefined));
    this.takesQuestionMarks = this.unused.size > 0 && !allTokens.some(isNumbered);
    allTokens.forEach((token, index) => this.checkAtSign(allTokens[index - 1], token));
  }

  /** Whether the token must be given a value. What is not a placeholder of the job is left to the engine. */
  isPlaceholder(token: Token): boolean {
    const { word, placeholder } = token;
    if (!placeholder) return false;
    if (word === "?") return this.takesQuestionMarks;
    if (isNumbered(token)) return this.parameters.length > 0;
    return word.startsWith("@") ? !this.operands.has(token) : this.named.has(word.slice(1));
  }

  /** Returns one statement, with the server's own placeholders. */
  bind(tokens: Token[], style: PlaceholderStyle): { text: string; parameters: Parameter[] } {
    const parameters: Parameter[] = [];
    const positions = new Map<Parameter, number>();
    const text = this.respell(tokens, (parameter, { end }) => {
      if (style === "?" || !positions.has(parameter)) positions.set(parameter, parameters.push(parameter));
      if (style === "?") return "?";
      // The spaces keep `limit@n` from becoming the name `limit$1`, and `?1` from becoming `$11`.
      return ` $${positions.get(parameter) ?? 0}${/\w/.test(this.sql.charAt(end)) ? " " : ""}`;
    });
    return { text, parameters };
  }

  /** Returns the text from the first of these tokens to the last, with each placeholder as `spell` gives it. */
  respell(tokens: Token[], spell: (parameter: Parameter, token: Token) => string): string {
    let text = "";
    let copiedEnd = tokens[0]?.start ?? 0;
    for (const token of tokens) {
      const parameter = this.isPlaceholder(token) ? this.findParameter(token) : undefined;
      if (!parameter) continue;
      this.unused.delete(parameter);
      text += this.sql.slice(copiedEnd, token.start) + spell(parameter, token);
      copiedEnd = token.end;
    }
    return text + this.sql.slice(copiedEnd, tokens.at(-1)?.end);
  }

  /** Once every statement is bound: reports a value that is missing, surplus, named twice or not of its type. */
  mismatch(): Failed | undefined {
    const twice = this.parameters.find((one) => one.name && this.named.get(one.name.toLowerCase()) !== one);
    if (twice) return failed("invalid", `Two parameters have the name "${twice.name ?? ""}".`);
    const formatError = misspelt(this.parameters);
    if (formatError) return failed("invalid", formatError);
    if (this.placeholderError) return failed("invalidQuery", this.placeholderError);
    const [unused] = this.unused;
    if (!unused) return undefined;
    const position = this.parameters.indexOf(unused) + 1;
    return failed("invalidQuery", `Parameter ${position} is given, but the query has no placeholder for it.`);
  }

  /** An engine reads `id = @ id` as `id = abs(id)`, which holds for nearly every row. */
  private checkAtSign(previous: Token | undefined, token: Token): void {
    if (!previous) return;
    const followsPrefix = previous.end === token.start && OPERATOR_PREFIXES.has(previous.word);
    if (followsPrefix && token.placeholder && this.named.size === 0) this.operands.add(token);
    if (previous.word !== "@") return;
    const name = this.sql.slice(token.start, token.end).replaceAll('"', "");
    if (this.named.has(name.toLowerCase()))
      this.placeholderError ??= `"@ ${name}" is ambiguous, since the job has a parameter of that name. Write @${name} for the parameter, or abs(${name}).`;
  }

  private findParameter(token: Token): Parameter | undefined {
    const { word } = token;
    if (word !== "?" && !isNumbered(token)) {
      const parameter = this.named.get(word.slice(1));
      if (!parameter)
        this.placeholderError ??= `The query uses ${word}, which is not given. For the operator @, put a space after it.`;
      return parameter;
    }
    const position = word === "?" ? ++this.questionMarkCount : Number(word.slice(1));
    const parameter = this.parameters[position - 1];
    if (!parameter) this.placeholderError ??= `The query uses parameter ${position}, which is not given.`;
    return parameter;
  }
}
