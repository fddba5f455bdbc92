// Reads config and event files, and reports the position of each error.
import path from 'node:path';
import type { Readable } from 'node:stream';
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { type Node, type ParseError, findNodeAtLocation, parseTree, visit } from 'jsonc-parser';
import { z } from 'zod';
import { ReinsError, hasCode, getErrorMessage } from '../util/errors.ts';
import { isExactNumber, parseConfigNumber, parseNumber } from '../util/json-codec/exact-number.ts';
import { type Json, type JsonObject, isObject } from '../util/json.ts';
import { openReadStream } from '../util/read-stream.ts';
import { type Config, configSchema } from './config.ts';
import { type RunEvent, eventSchema } from './event.ts';
import { listIssues, describeSyntaxError, describeIssue } from './issues.ts';
import type { AgentSource } from './snapshot.ts';
import { normalizeInput } from './normalize.ts';

const MAX_BYTES = 2 ** 20;
const MAX_DEPTH = 16;
const MAX_DELEGATION_DEPTH = 3;
const MAX_PROBLEMS_SHOWN = 5;

/** An error in a document. Lines and columns count from 1. */
export interface Problem {
  message: string;
  line: number;
  column: number;
  /** The number of characters to highlight. */
  length: number;
}

export type Checked<T> =
  { value: T; problems?: undefined } | { value?: undefined; problems: Problem[] };

function createProblem(
  text: string,
  { offset, length }: { offset: number; length: number },
  message: string,
): Problem {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return { message, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1, length };
}

/** Stops at the first duplicate key or excess nesting, before a deep file overflows the stack. */
function findStructureProblem(text: string): Problem | undefined {
  const stack: Set<string>[] = [];
  let problem: Problem | undefined;
  const abort = (offset: number, length: number, message: string) => {
    problem = createProblem(text, { offset, length }, message);
    throw new RangeError(message);
  };
  const enterContainer = (offset: number) => {
    if (stack.push(new Set()) > MAX_DEPTH)
      abort(offset, 1, `nesting is over the limit of ${MAX_DEPTH} levels`);
  };
  const leaveContainer = () => void stack.pop();
  const onObjectProperty = (key: string, offset: number, length: number) => {
    if (stack.at(-1)?.has(key)) abort(offset, length, `the key ${JSON.stringify(key)} is repeated`);
    if (key === '__proto__') abort(offset, length, 'the key "__proto__" is not allowed');
    stack.at(-1)?.add(key);
  };
  try {
    visit(text, {
      onObjectBegin: enterContainer,
      onArrayBegin: enterContainer,
      onObjectEnd: leaveContainer,
      onArrayEnd: leaveContainer,
      onObjectProperty,
    });
  } catch (error) {
    if (!problem) throw error;
  }
  return problem;
}

/** Converts the source text of a number. */
type NumberParser = (literal: string) => Json;

/** An integer that a double may round is a string here too: the ids of stored runs hash it so. */
const parseEventNumber: NumberParser = (literal) =>
  typeof parseConfigNumber(literal) === 'string' ? literal : parseNumber(literal);

function buildValue(node: Node, text: string, parseLiteral: NumberParser): Json {
  const children = node.children ?? [];
  if (node.type === 'array') return children.map((child) => buildValue(child, text, parseLiteral));
  if (node.type === 'object') {
    const entries = children.map(
      ({ children: [key, value] = [] }) =>
        [String(key?.value), value ? buildValue(value, text, parseLiteral) : null] as const,
    );
    return Object.fromEntries(entries);
  }
  return node.type === 'number'
    ? parseLiteral(text.slice(node.offset, node.offset + node.length))
    : (node.value as Json);
}

function validateValue<T>(schema: z.ZodType<T>, value: unknown): z.ZodSafeParseResult<T> {
  // Other programs write configs and events. Every other document has one form.
  const isForeign = [configSchema, eventSchema].some((each: z.ZodType) => each === schema);
  const input = isForeign ? normalizeInput(schema, value) : value;
  try {
    // Compiling a parser takes longer than it could save on one document.
    return schema.safeParse(input, { jitless: true, error: describeIssue });
  } catch (error) {
    // Zod passes a list's issues as arguments, and some hundred thousand overflow the stack.
    if (!(error instanceof RangeError)) throw error;
    return z.never('has too many faults to list').safeParse(input);
  }
}

function checkText<T>(
  schema: z.ZodType<T>,
  source: string,
  parseLiteral: NumberParser = parseConfigNumber,
): Checked<T> {
  const text = source.replace(/^\uFEFF/, '');
  const fail = (message: string, span = { offset: 0, length: 1 }) => ({
    problems: [createProblem(text, span, message)],
  });
  if (Buffer.byteLength(text) > MAX_BYTES) return fail('the file is over the limit of 1 MiB');
  if (!text.trim()) return fail('the file is empty');
  const structure = findStructureProblem(text);
  if (structure) return { problems: [structure] };
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error) return fail(describeSyntaxError(error, text), error);
  if (!tree) return fail('not valid JSON: no value');
  const parsed = validateValue(schema, buildValue(tree, text, parseLiteral));
  if (parsed.success) return { value: parsed.data };
  const problems = listIssues(schema, parsed.error).map(({ keyPath, message, isKey }) => {
    const segments = keyPath.filter((segment) => typeof segment !== 'symbol');
    let node: Node | undefined;
    while (!(node = findNodeAtLocation(tree, segments))) segments.pop();
    const marksKey = isKey || node.children;
    return createProblem(
      text,
      (marksKey && node.parent?.type === 'property' && node.parent.children?.[0]) || node,
      message,
    );
  });
  return { problems };
}

function createValidationError(lines: string[]): ReinsError {
  const extra = lines.length - MAX_PROBLEMS_SHOWN;
  const shown = lines.slice(0, MAX_PROBLEMS_SHOWN).concat(extra > 0 ? `and ${extra} more` : []);
  return new ReinsError('invalid_input', shown.join('\n'));
}

/** Validates a file's text. The error names the line and column of each problem. */
export function parseText<T>(
  schema: z.ZodType<T>,
  text: string,
  name: string,
  parseLiteral?: NumberParser,
): T {
  const { value, problems } = checkText(schema, text, parseLiteral);
  if (problems)
    throw createValidationError(problems.map((p) => `${name}:${p.line}:${p.column}: ${p.message}`));
  return value;
}

function isTooDeep(value: unknown, depth = 1): boolean {
  if (typeof value !== 'object' || value === null || isExactNumber(value)) return false;
  return depth > MAX_DEPTH || Object.values(value).some((child) => isTooDeep(child, depth + 1));
}

/** Validates and normalises a value from code or a command line. Its defaults may double a file's size. */
export function parseValue<T>(schema: z.ZodType<T>, value: unknown, name: string): T {
  if (isTooDeep(value))
    throw createValidationError([`${name}: nesting is over the limit of ${MAX_DEPTH} levels`]);
  const parsed = validateValue(schema, value);
  if (!parsed.success)
    throw createValidationError(
      listIssues(schema, parsed.error).map(({ message }) => `${name}: ${message}`),
    );
  const text = JSON.stringify(parsed.data);
  if (Buffer.byteLength(text) > 2 * MAX_BYTES)
    throw createValidationError([`${name}: is over the limit of 2 MiB`]);
  return parsed.data;
}

/** The text of a config, event or other JSON file, without a byte-order mark. With `stream`, `file` only names it. */
export async function readDocument(file: string, stream?: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let length = 0;
  try {
    for await (const chunk of (stream ?? (await openReadStream(file))) as AsyncIterable<Buffer>) {
      chunks.push(chunk);
      if ((length += chunk.length) > MAX_BYTES) break;
    }
  } catch (error) {
    const cause = hasCode(error, 'ENOENT')
      ? 'no such file'
      : hasCode(error, 'EISDIR')
        ? 'is a folder, not a file'
        : getErrorMessage(error);
    throw createValidationError([`${file}: ${cause}`]);
  }
  if (length > MAX_BYTES)
    throw createValidationError([`${file}: the file is over the limit of 1 MiB`]);
  const bytes = Buffer.concat(chunks);
  try {
    // Windows PowerShell saves UTF-16, with a byte-order mark.
    return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw createValidationError([`${file}: is not UTF-8 text. Save it as UTF-8.`]);
  }
}

/** Any JSON, read as leniently as a config, with exact numbers. `name` identifies the source in an error. */
export function parseJson(text: string, name: string): Json {
  return parseText(z.json(), text, name, parseNumber);
}

/** As `parseJson`, for a call's arguments or a form's fields. */
export function parseJsonObject(text: string, name: string): JsonObject {
  const value = parseJson(text, name);
  if (isObject(value)) return value;
  throw new ReinsError('invalid_input', `${name}: must be a JSON object of values by name`);
}

/** As `parseJson`, with numbers read as in an event file. A value that is no object is wrapped in `{ value }`. */
export function parsePayload(text: string, name: string): JsonObject {
  const value = parseText(z.json(), text, name, parseEventNumber);
  return isObject(value) ? value : { value };
}

export function parseEvent(text: string, name: string): RunEvent {
  return parseText(eventSchema, text, name, parseEventNumber);
}

/** Returns the config in an editor's text, or its problems. */
export function checkConfigText(text: string): Checked<Config> {
  return checkText(configSchema, text);
}

/** Parses a config's text. `name` identifies the source in an error. */
export function parseConfig(text: string, name: string): Config {
  return parseText(configSchema, text, name);
}

/** Returns `config` with each child's config loaded and normalised, so that a run can store them all. */
export async function loadChildren(
  config: Config,
  directory: string,
  chain: string[] = [],
  total = { bytes: 0 },
): Promise<Config> {
  const agents: Config['agents'] = [];
  for (const entry of config.agents) {
    const names = [...chain, entry.name];
    if (names.length > MAX_DELEGATION_DEPTH) {
      throw createValidationError([
        `agents: ${names.join(' > ')} is over the limit of ${MAX_DELEGATION_DEPTH} levels. An agent may not call itself.`,
      ]);
    }
    const file =
      typeof entry.config === 'string' ? path.resolve(directory, entry.config) : undefined;
    const child = file
      ? parseConfig(await readDocument(file), file)
      : parseValue(configSchema, entry.config, `the agent ${entry.name}`);
    // Sixteen agents on each of three levels can name one large file thousands of times.
    if (
      (total.bytes += Buffer.byteLength(JSON.stringify({ ...child, agents: [] }))) >
      2 * MAX_BYTES
    )
      throw createValidationError(['agents: their configs together are over the limit of 2 MiB']);
    agents.push({
      ...entry,
      config: await loadChildren(child, file ? path.dirname(file) : directory, names, total),
      configPath: file ?? entry.configPath,
    });
  }
  return { ...config, agents };
}

export async function loadAgent(file: string, workingDir = process.cwd()): Promise<AgentSource> {
  const config = await loadChildren(
    parseConfig(await readDocument(file), file),
    path.dirname(file),
  );
  return { config, workingDir: path.resolve(workingDir), configPath: path.resolve(file) };
}

export async function loadEvent(file: string): Promise<RunEvent> {
  return parseEvent(await readDocument(file), file);
}
