// A deterministic, offline model for demos and tests.
import { ReadableStream } from 'node:stream/web';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LanguageModelV4StreamPart } from '@ai-sdk/provider';
import type { CandidateConfig } from '../config/provider-config.ts';
import { toText } from '../util/json.ts';
import type { RunState } from '../journal/state.ts';
import type { ModelClient } from './stream.ts';

type Turn = NonNullable<CandidateConfig['script']>[number];

const CHARS_PER_TOKEN = 4;

function buildReportTurn({ manifest, invocations }: RunState): Turn {
  const lines = [...invocations.values()]
    .slice(-20)
    .map(({ tool, state, code }) => `- \`${tool}\`: ${state}${code ? ` (${code})` : ''}`);
  const report = lines.length > 0 ? lines.join('\n') : 'No tools were called.';
  return { text: `**Goal:** ${manifest.event.goal}\n\n${report}`, calls: [], delayMs: 0 };
}

/** Writes a file, verifies it and reports, if the goal asks for that and there are tools for it. */
function buildDefaultTurn(state: RunState): Turn {
  const { id, event } = state.manifest;
  const calls = [...state.invocations.values()];
  const verb = ['write', 'verify'][state.used.steps];
  const tool = verb && [...state.tools.keys()].find((name) => name.includes(verb));
  if (
    !tool ||
    !/workspace|write|verify/i.test(event.goal) ||
    calls.some((call) => call.state === 'rejected')
  )
    return buildReportTurn(state);
  const line = 'A reversible change by the Reins fixture.\n';
  const {
    path = 'fixture/reversible.txt',
    actionId = `fixture-${id.slice(0, 8)}`,
    content = line,
  } = calls[0]?.arguments ?? {};
  const args = { path, actionId, [verb === 'write' ? 'content' : 'expected']: content };
  return { calls: [{ tool, arguments: args }], delayMs: 0 };
}

async function* streamTurn(
  { text = '', calls, delayMs }: Turn,
  state: RunState,
  signal?: AbortSignal,
): AsyncGenerator<LanguageModelV4StreamPart> {
  const deltas = delayMs > 0 ? text.split(/(?<=\s)/) : [text];
  for (const delta of deltas) {
    if (delayMs > 0) await sleep(delayMs / deltas.length, undefined, { signal });
    yield { type: 'text-delta', id: 'text', delta };
  }
  for (const [index, call] of calls.entries()) {
    yield {
      type: 'tool-call',
      toolCallId: `call_${state.used.steps + 1}_${index + 1}`,
      toolName: call.tool,
      input: toText(call.arguments),
    };
  }
  const countTokens = (value: unknown) => Math.ceil(JSON.stringify(value).length / CHARS_PER_TOKEN);
  yield {
    type: 'finish',
    finishReason: { unified: calls.length > 0 ? 'tool-calls' : 'stop', raw: undefined },
    usage: {
      inputTokens: {
        total: countTokens(state.messages.slice(-1)),
        noCache: undefined,
        cacheRead: undefined,
        cacheWrite: undefined,
      },
      outputTokens: { total: countTokens([text, calls]), text: undefined, reasoning: undefined },
    },
  };
}

/** Reads `state`, so a resumed run continues at the right turn. After `script` ends, it reports. */
export function createFixtureModel({ script }: CandidateConfig, state: RunState): ModelClient {
  const getTurn = () =>
    script ? (script[state.used.steps] ?? buildReportTurn(state)) : buildDefaultTurn(state);
  return {
    doStream: async ({ abortSignal }) => ({
      stream: ReadableStream.from(streamTurn(getTurn(), state, abortSignal)),
    }),
  };
}
