import { textOf } from "../literals.js";
import { unless } from "../refusals.js";
import { asText, cast } from "../types.js";
import { applied, type Definition, upTo } from "./form.js";
import { intervalOf, partOf } from "./parts.js";
import { formatted, parsed } from "./time-formats.js";
import { civil, instant } from "./zones.js";

const NOW = "getvariable('now')";
const isInstant = (time: string): string => `typeof(${time}) = 'TIMESTAMP WITH TIME ZONE'`;

function truncated(time: string, part: string, zone?: string): string {
  const { start, micros, days } = partOf(part);
  if (zone === undefined) return `cast_to_type(${start(time)}, ${time})`;
  const shown = civil(time, zone);
  // An hour that the clock shows twice must stay two hours.
  return micros && !days ? `${time} - (${shown} - ${start(shown)})` : instant(start(shown), zone);
}

/** Between timestamps, whole units. Between dates and datetimes, the boundaries crossed. */
function difference(later: string, earlier: string, part: string): string {
  const { name, start, micros, days } = partOf(part);
  const [to, from] = [start(civil(later)), start(civil(earlier))];
  if (micros) {
    const span = (a: string, b: string): string => `epoch_us(${a}) - epoch_us(${b})`;
    return `if(${isInstant(later)}, ${span(later, earlier)}, ${span(to, from)}) // ${micros}`;
  }
  const crossed = days
    ? `date_diff('day', ${from}, ${to}) // ${days}`
    : `date_diff('${name}', ${from}, ${to})`;
  return unless(isInstant(later), `TIMESTAMP_DIFF does not count ${name}. Use DATE_DIFF of dates.`, crossed);
}

function bucket(time: string, width: string, origin: string): string {
  const step = `epoch_us(${width})`;
  const into = `((epoch_us(${time}) - epoch_us(${origin})) % ${step} + ${step}) % ${step}`;
  const start = `cast_to_type(${civil(time)} - to_microseconds(${into}), ${time})`;
  return unless(
    `${step} <= 0 OR month(${width}) + year(${width}) != 0`,
    "A bucket's width must be positive, and not in months or years.",
    start,
  );
}

/** Each family takes the others' types too, and gives the type that it is given. A string literal is of its own. */
function family(name: string, type: string): Record<string, Definition> {
  const own = (time: string): string =>
    textOf(time) === undefined && time !== "NULL" ? time : `(${cast(time, type)})`;
  const zoned = type === "TIMESTAMPTZ" ? 1 : 0;
  return {
    [`${name}_ADD`]: (time, by) => `cast_to_type(${own(time)} + ${by}, ${own(time)})`,
    [`${name}_SUB`]: (time, by) => `cast_to_type(${own(time)} - ${by}, ${own(time)})`,
    [`${name}_DIFF`]: (later, earlier, part) => difference(own(later), own(earlier), part),
    [`${name}_TRUNC`]: upTo(3, (time, part, ...zone) => truncated(own(time), part, ...zone)),
    [`${name}_BUCKET`]: upTo(3, (time, width, origin = "'1950-01-01'") =>
      bucket(own(time), width, own(origin)),
    ),
    [`FORMAT_${name}`]: upTo(3, (format, time, ...zone) => formatted(format, own(time), ...zone)),
    [`PARSE_${name}`]: upTo(
      2 + zoned,
      (format, text, ...zone) => `CAST(${parsed(format, text, ...zone)} AS ${type})`,
    ),
  };
}

function epochs(unit: string, part: string): Record<string, Definition> {
  const { micros = 1, start } = partOf(part);
  return {
    [`UNIX_${unit}`]: (time) =>
      `epoch_us(${start(`make_timestamp(epoch_us(${instant(time)}))`)}) // ${micros}`,
    [`TIMESTAMP_${unit}`]: (count) => `make_timestamptz(${count} * ${micros})`,
  };
}

/** A string with an offset or a zone of its own cannot be given another. */
function timestamp(time: string, zone: string): string {
  return instant(`(${cast(time, "TIMESTAMP")})`, zone);
}

/** Of a timestamp and a zone, or of a date and a time. */
function datetime(time: string, other: string): string {
  if (textOf(other) !== undefined) return civil(time, other);
  const isClock = `typeof(${other}) = 'TIME'`;
  const zone = `if(${isClock}, 'UTC', ${other}::VARCHAR)`;
  return `if(${isClock}, CAST(${time} AS DATE) + TRY_CAST(${other} AS TIME), ${civil(time, zone)})`;
}

function lastDay(time: string, part = "MONTH"): string {
  const { name, start } = partOf(part);
  const first = start(civil(time));
  const next =
    name === "ISOYEAR" ? start(`(${first} + to_days(371))`) : `${first} + ${intervalOf("1", part)}`;
  return `CAST(${next} AS DATE) - 1`;
}

export const TIME: Record<string, Definition> = {
  ...family("DATE", "DATE"),
  ...family("DATETIME", "TIMESTAMP"),
  ...family("TIMESTAMP", "TIMESTAMPTZ"),
  ...epochs("SECONDS", "SECOND"),
  ...epochs("MILLIS", "MILLISECOND"),
  ...epochs("MICROS", "MICROSECOND"),
  CURRENT_TIMESTAMP: () => NOW,
  CURRENT_DATETIME: upTo(1, (...zone) => civil(NOW, ...zone)),
  CURRENT_DATE: upTo(1, (...zone) => `CAST(${civil(NOW, ...zone)} AS DATE)`),
  CURRENT_TIME: upTo(1, (...zone) => `CAST(${civil(NOW, ...zone)} AS TIME)`),
  DATE: [
    (time) => `CAST(${textOf(time) === undefined ? time : instant(time)} AS DATE)`,
    (time, zone) => `CAST(${civil(time, zone)} AS DATE)`,
    (year, month, day) => `make_date(${year}, ${month}, ${day})`,
  ],
  DATETIME: [
    (time) => civil(time),
    datetime,
    upTo(6, (year, month, day, ...clock) => `make_timestamp(${[year, month, day, ...clock].join(", ")})`),
  ],
  TIME: [
    upTo(2, (time, ...zone) => `CAST(${civil(time, ...zone)} AS TIME)`),
    (hour, minute, second) => `make_time(${hour}, ${minute}, ${second})`,
  ],
  TIMESTAMP: [(time) => cast(time, "TIMESTAMPTZ"), timestamp],
  STRING: (time) => applied(asText, [instant(time)]),
  FORMAT_TIME: (format, time) => formatted(format, `(DATE '1970-01-01' + ${time})`),
  UNIX_DATE: (date) => `date_diff('day', DATE '1970-01-01', CAST(${date} AS DATE))`,
  DATE_FROM_UNIX_DATE: (days) => `DATE '1970-01-01' + CAST(${days} AS INTEGER)`,
  LAST_DAY: upTo(2, lastDay),
  GENERATE_DATE_ARRAY: upTo(
    3,
    (first, last, step = "to_days(1)") =>
      `CAST(generate_series(${civil(first)}, ${civil(last)}, ${step}) AS DATE[])`,
  ),
  GENERATE_TIMESTAMP_ARRAY: (first, last, step) =>
    `generate_series(${instant(first)}, ${instant(last)}, ${step})`,
};
