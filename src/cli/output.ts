// stdout carries a command's result, and stderr everything else.
import {
  escapeText,
  getErrorMessage,
  hasCode,
  streamJson,
  stringifyJson,
} from '../harness/format/index.ts';
import { maskPasswords } from '../harness/runtime/entries/runs.ts';
import { EXIT } from './exit-codes.ts';

export interface OutputOptions {
  json?: boolean;
}

export const isForPeople = ({ json }: OutputOptions) => !json && process.stdout.isTTY === true;

export const canAsk = () => process.stdin.isTTY && process.stderr.isTTY;

/** A write for each token would take longer than serializing it. */
const CHUNK_LENGTH = 65_536;

function escapeHiddenCharacters(json: string): string {
  const escape = (unit: string) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return json.replace(/[\u007f-\u009f\u2028\u2029\p{Cf}\p{DI}]/gu, (character) =>
    character.split('').map(escape).join(''),
  );
}

/** JSON with the same value, in which no character can act on a terminal or hide there. */
export function inertJson(value: unknown, indent = 2): string {
  return escapeHiddenCharacters(stringifyJson(value, indent));
}

/** The text of `inertJson` and a newline, in chunks: a run's report can exceed the maximum string length. */
export function* streamInertJson(value: unknown): Generator<string> {
  let chunk = '';
  for (const token of streamJson(value, 2)) {
    if ((chunk += token).length < CHUNK_LENGTH) continue;
    yield escapeHiddenCharacters(chunk);
    chunk = '';
  }
  yield `${escapeHiddenCharacters(chunk)}\n`;
}

/** JSON is serialized as the reader takes it, so `value` must not change afterwards. */
export function printResult(options: OutputOptions, value: unknown, inWords: () => string): void {
  if (isForPeople(options)) process.stdout.write(`${inWords()}\n`);
  else writeChunks(streamInertJson(value));
}

/** The chunks that stdout has not accepted yet, one iterator for each result. */
const pendingResults: Iterator<string>[] = [];

function writeChunks(chunks: Iterator<string>): void {
  if (pendingResults.push(chunks) === 1) flushPendingResults();
}

/** Stops for good if the reader leaves, since no "drain" event follows then. */
function flushPendingResults(): void {
  for (let chunks = pendingResults[0]; chunks; chunks = pendingResults[0]) {
    const chunk = chunks.next();
    if (chunk.done) pendingResults.shift();
    else if (!process.stdout.write(chunk.value))
      return void process.stdout.once('drain', flushPendingResults);
  }
}

/** A result of any length, at the reader's pace. It stops if the reader leaves. */
export async function printPieces(pieces: Iterable<string> | AsyncIterable<string>): Promise<void> {
  for await (const piece of pieces) {
    if (await new Promise((resolve) => process.stdout.write(piece, resolve))) return;
  }
}

/** `text` must already be safe for a terminal. */
export function printNote(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function printError(error: unknown): void {
  printNote(`reins: ${escapeText(maskPasswords(getErrorMessage(error)))}`);
}

/** Replaces Node's format for process warnings, which adds a pid and advice on tracing. */
export function formatWarnings(): void {
  // Under --no-warnings or NODE_NO_WARNINGS, Node installs no listener.
  if (process.listenerCount('warning') === 0) return;
  process.removeAllListeners('warning');
  process.on('warning', ({ message }) => printNote(`reins: warning: ${escapeText(message)}`));
}

/** A reader that leaves early, as `head` does, must not end a run or change the exit code. */
export function outliveReaders(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error) => {
    if (hasCode(error, 'EPIPE')) return;
    printError(`could not write the output: ${getErrorMessage(error)}`);
    process.exitCode = EXIT.failed;
  });
}
