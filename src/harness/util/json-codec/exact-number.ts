// The in-memory form of a JSON number that a double cannot hold.
import type { Json, JsonObject } from '../json.ts';

export const NUMBER_KEY = 'reins/number';

/**
 * A number's source text in a plain object, so that it survives `structuredClone`, IPC and
 * `JSON.stringify`. `stringifyJson` writes it as a number. Data of this shape is that number,
 * whatever its origin, so the gate, the screen and the tool all read it in the same way.
 */
export type ExactNumber = { 'reins/number': string };

const NUMBER_LITERAL = /^(-?)(0|[1-9]\d*)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;
/** Longer integers are not expanded, since an exponent can ask for any number of digits. */
const MAX_INTEGER_DIGITS = 1000;

/** The value is `sign` 0.`digits` × 10 ** `exponent`. `digits` has no leading or trailing zero. */
function parseDecimal(literal: string) {
  const [, sign = '', whole = '', fraction = '', power = '0'] = NUMBER_LITERAL.exec(literal) ?? [];
  const padded = (whole + fraction).replace(/^0+/, '');
  let end = padded.length;
  while (padded[end - 1] === '0') end--;
  const exponent = end === 0 ? 0 : padded.length - fraction.length + Number(power);
  return { sign, digits: padded.slice(0, end), exponent };
}

/** Whether parsing and printing `literal` as a double would change its value or an integer's digits. */
export function losesDigits(literal: string): boolean {
  const printed = String(Number(literal));
  if (printed === literal || literal === '-0' || !NUMBER_LITERAL.test(literal)) return false;
  if (!/[.eE]/.test(literal) || printed.endsWith('Infinity')) return true;
  const [source, rounded] = [parseDecimal(literal), parseDecimal(printed)];
  return source.digits !== rounded.digits || source.exponent !== rounded.exponent;
}

export function isExactNumber(value: unknown): value is ExactNumber {
  if (typeof value !== 'object' || value === null || !(NUMBER_KEY in value)) return false;
  const literal = value[NUMBER_KEY];
  return typeof literal === 'string' && Object.keys(value).length === 1 && losesDigits(literal);
}

export function parseNumber(literal: string): number | ExactNumber {
  return losesDigits(literal) ? { [NUMBER_KEY]: literal } : Number(literal);
}

/** The number in plain decimal digits, or undefined if it is not an integer of a bounded length. */
export function getIntegerText(number: ExactNumber): string | undefined {
  const { sign, digits, exponent } = parseDecimal(number[NUMBER_KEY]);
  if (exponent < digits.length || exponent > MAX_INTEGER_DIGITS) return undefined;
  return sign + digits.padEnd(exponent, '0');
}

export const toDouble = (number: ExactNumber) => Number(number[NUMBER_KEY]);

/** A finite double for a schema validator. A fraction that would round to a safe integer stays a fraction. */
function toValidationDouble(number: ExactNumber): number {
  const double = toDouble(number);
  if (!Number.isFinite(double)) return Math.sign(double) * Number.MAX_VALUE;
  if (!Number.isSafeInteger(double)) return double;
  const { sign, digits, exponent } = parseDecimal(number[NUMBER_KEY]);
  if (double === 0) return sign ? -Number.MIN_VALUE : Number.MIN_VALUE;
  const wasRoundedDown =
    Number(digits.slice(0, exponent).padEnd(exponent, '0')) === Math.abs(double);
  return double * (wasRoundedDown ? 1 + Number.EPSILON : 1 - Number.EPSILON);
}

export function hasExactNumber(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  if (Array.isArray(value)) return value.some(hasExactNumber);
  // Runs for every call and result when a journal is read, and `for…in` allocates no array.
  for (const key in value) {
    if (key === NUMBER_KEY && isExactNumber(value)) return true;
    if (hasExactNumber((value as JsonObject)[key])) return true;
  }
  return false;
}

/** Replaces each exact number with the result of `convert`. Returns `root` itself if it has none. */
export function mapExactNumbers<Value>(
  root: Value,
  convert: (number: ExactNumber, path: string) => unknown,
): Value {
  const mapValue = (value: unknown, path: string): unknown => {
    if (typeof value !== 'object' || value === null) return value;
    if (isExactNumber(value)) return convert(value, path.slice(1));
    if (Array.isArray(value)) return value.map((item, index) => mapValue(item, `${path}.${index}`));
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [key, mapValue(child, `${path}.${key}`)]),
    );
  };
  return hasExactNumber(root) ? (mapValue(root, '') as Value) : root;
}

/** A copy with doubles, for a schema validator. Numbers that round alike stay distinct, for `uniqueItems`. */
export function toValidationValue<Value>(value: Value): Value {
  const doubleByLiteral = new Map<string, number>();
  const lastByNearest = new Map<number, number>();
  return mapExactNumbers(value, (number) => {
    const cached = doubleByLiteral.get(number[NUMBER_KEY]);
    if (cached !== undefined) return cached;
    const nearest = toValidationDouble(number);
    const last = lastByNearest.get(nearest);
    const double = last === undefined ? nearest : last * (1 - Number.EPSILON);
    lastByNearest.set(nearest, double);
    doubleByLiteral.set(number[NUMBER_KEY], double);
    return double;
  });
}

/** Reads a number as in a config: an integer that a double may round is a string of its digits. */
export function parseConfigNumber(literal: string): string | number {
  const number = Number(literal);
  return /^-?\d+$/.test(literal) && !Number.isSafeInteger(number) ? literal : number;
}

/** For a plugin's settings, which are config wherever they were typed. */
export const toConfigNumbers = <Value>(value: Value): Value =>
  mapExactNumbers(value, (number) => parseConfigNumber(number[NUMBER_KEY]));

/** For tool code in JavaScript: an exact integer becomes a `BigInt`, and any other exact number a double. */
export function toNativeNumbers(value: unknown): unknown {
  return mapExactNumbers(value, (number) => {
    const integer = getIntegerText(number);
    return integer === undefined ? toDouble(number) : BigInt(integer);
  });
}

/** For a library that calls `JSON.stringify` itself: each exact number gets a non-enumerable `toJSON`. */
export function addNumberSerializers<Value extends Json>(value: Value): Value {
  return mapExactNumbers(value, (number) =>
    Object.defineProperty({ ...number }, 'toJSON', {
      value: () => JSON.rawJSON(number[NUMBER_KEY]),
    }),
  );
}
