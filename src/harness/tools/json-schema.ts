import { Ajv, type Options, type ValidateFunction } from 'ajv';
import { Ajv2019 } from 'ajv/dist/2019.js';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { runWithCpuLimit } from '../util/cpu-limit.ts';
import { toValidationValue } from '../util/json-codec/exact-number.ts';
import type { JsonObject } from '../util/json.ts';

const MAX_CPU_MS = 250;
/** The keywords whose cost can grow faster than the value. */
const COSTLY_KEYWORD = /"(pattern|patternProperties|uniqueItems|\$(ref|dynamicRef|recursiveRef))":/;

/** The pattern being matched, for the timeout error. */
let runningPattern: string | undefined;

/** Prefers Unicode mode, as for `\p{L}`, but many patterns have escapes that it rejects. */
function compilePattern(pattern: string): RegExp {
  try {
    return new RegExp(pattern, 'u');
  } catch {
    return new RegExp(pattern);
  }
}

function createTrackedRegExp(pattern: string) {
  const expression = compilePattern(pattern);
  return {
    test(text: string) {
      runningPattern = pattern;
      const isMatch = expression.test(text);
      runningPattern = undefined;
      return isMatch;
    },
    // Ajv's key for its cache of patterns.
    toString: () => String(expression),
  };
}

class ValidationTimeout extends Error {}

function createTimeoutError(): ValidationTimeout {
  const subject = runningPattern ? `the pattern ${JSON.stringify(runningPattern)}` : 'the schema';
  runningPattern = undefined;
  return new ValidationTimeout(`could not be matched against ${subject} within ${MAX_CPU_MS} ms`);
}

// Servers use custom keywords and formats. Without `loadSchema`, no remote $ref is fetched.
const OPTIONS: Options = {
  strict: false,
  validateFormats: false,
  validateSchema: false,
  meta: false,
  code: { regExp: Object.assign(createTrackedRegExp, { code: 'regExp' }) },
  logger: false,
};

const validatorCache = new WeakMap<JsonObject, { validate: ValidateFunction; isCostly: boolean }>();

function compileSchema({ $schema: dialect, $async, ...schema }: JsonObject): ValidateFunction {
  if (typeof dialect === 'string') {
    const Validator = dialect.includes('2020-12')
      ? Ajv2020
      : dialect.includes('2019-09')
        ? Ajv2019
        : Ajv;
    return new Validator(OPTIONS).compile(schema);
  }
  // MCP's default is 2020-12, but many servers send draft-07 without `$schema`.
  try {
    return new Ajv2020(OPTIONS).compile(schema);
  } catch {
    return new Ajv(OPTIONS).compile(schema);
  }
}

/** Throws if `schema` does not compile. */
export function getValidator(schema: JsonObject) {
  const validator = validatorCache.get(schema) ?? {
    validate: compileSchema(schema),
    isCostly: COSTLY_KEYWORD.test(JSON.stringify(schema)),
  };
  validatorCache.set(schema, validator);
  return validator;
}

/** Returns the validation errors of `value`, if any. Throws if `schema` is unusable. */
export function findSchemaViolation(
  schema: JsonObject,
  value: JsonObject,
  name = 'arguments',
): string | undefined {
  const { validate, isCostly } = getValidator(schema);
  try {
    const doubles = toValidationValue(value);
    const runValidation = () => validate(doubles);
    if (isCostly ? runWithCpuLimit(MAX_CPU_MS, runValidation, createTimeoutError) : runValidation())
      return undefined;
  } catch (error) {
    if (error instanceof ValidationTimeout) return `${name} ${error.message}.`;
    throw error;
  }
  const errors = (validate.errors ?? [])
    .slice(0, 5)
    .map(({ instancePath, message, keyword, params }) => {
      const detail =
        keyword === 'additionalProperties' || keyword === 'enum'
          ? ` (${JSON.stringify(Object.values(params)[0])})`
          : '';
      return `${name}${instancePath.replaceAll('/', '.')} ${message}${detail}`;
    });
  return `${errors.join('; ')}.`;
}
