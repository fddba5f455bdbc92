// The commands that record an operator's answer and execute nothing.
import { parseJson, parseJsonObject, readDocument } from '../../harness/runtime/entries/config.ts';
import { ReinsError } from '../../harness/format/index.ts';
import type { Answer, Budget } from '../../harness/runtime/index.ts';
import { milliseconds } from '../duration.ts';
import { printResult } from '../output.ts';
import { type OneRunOptions, warnIfConfigUnused, withSession } from '../session.ts';
import { acknowledgement, checkedText } from '../terminal/report-text.ts';

interface ResolveOptions extends OneRunOptions {
  invocationId: string;
  state: 'succeeded' | 'failed';
  code?: string;
  outputJson?: string;
  outputFile?: string;
  completedAt?: string;
  note?: string;
  despiteLateReply?: boolean;
}

interface InputOptions extends OneRunOptions {
  invocationId: string;
  contentJson?: string;
  decline?: boolean;
}

interface TopUpOptions extends OneRunOptions, Partial<Omit<Budget, 'elapsedMs'>> {
  elapsed?: string;
}

export async function record(options: OneRunOptions, answer: Answer): Promise<void> {
  const report = await withSession(options, ({ runtime, store }) =>
    runtime.answer(options.runId, answer, { store }),
  );
  printResult(options, report, () => acknowledgement(answer, report, options));
}

export function approve(
  options: OneRunOptions & { invocationId: string; argumentsJson?: string },
): Promise<void> {
  const { invocationId, argumentsJson: json } = options;
  const edited = json === undefined ? undefined : parseJsonObject(json, '--arguments-json');
  return record(options, { type: 'approve', invocationId, arguments: edited });
}

export function answerInput(options: InputOptions): Promise<void> {
  const { invocationId, contentJson: json, decline } = options;
  if (json === undefined && !decline)
    throw new ReinsError('invalid_input', 'answer needs --content-json JSON or --decline');
  const content = json === undefined ? undefined : parseJsonObject(json, '--content-json');
  return record(options, { type: 'input', invocationId, content });
}

async function readOutput({ outputJson, outputFile }: ResolveOptions) {
  if (outputFile !== undefined) return parseJson(await readDocument(outputFile), outputFile);
  return outputJson === undefined ? undefined : parseJson(outputJson, '--output-json');
}

export async function resolve(options: ResolveOptions): Promise<void> {
  const { invocationId, state, code, completedAt, note, despiteLateReply } = options;
  const verdict = { invocationId, state, code, completedAt, note, despiteLateReply };
  await record(options, { type: 'resolve', ...verdict, output: await readOutput(options) });
}

/** It sends reads, and leaves the verdict to the operator. */
export async function checkWrite(options: OneRunOptions & { invocationId: string }): Promise<void> {
  const { runId, invocationId } = options;
  warnIfConfigUnused(options);
  const report = await withSession(options, ({ runtime, store }) =>
    runtime.checkWrite(runId, invocationId, { store }),
  );
  printResult(options, report, () => checkedText(report, options));
}

export function topUp(options: TopUpOptions): Promise<void> {
  const { steps, modelCalls, toolCalls, tokens, outputBytes, costUsd, elapsed } = options;
  const elapsedMs = elapsed === undefined ? undefined : milliseconds(elapsed, '--elapsed');
  const all = { steps, modelCalls, toolCalls, tokens, outputBytes, costUsd, elapsedMs };
  const given = Object.entries(all).filter(([, amount]) => amount !== undefined);
  const amounts = given.length > 0 ? Object.fromEntries(given) : undefined;
  return record(options, { type: 'top_up', amounts });
}
