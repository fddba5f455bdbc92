// Converts a model's reply to its record.
import type { LanguageModelV4ToolCall, SharedV4ProviderOptions } from '@ai-sdk/provider';
import { MAX_ARGUMENT_DEPTH, exceedsDepth, parseJsonText } from '../util/json-codec/parse.ts';
import { type JsonObject, isObject, computeSha256 } from '../util/json.ts';
import { hasReachedTokenLimit } from '../models/finish.ts';
import type { Model } from '../models/model.ts';
import type { TextOrReasoningPart, Reply } from '../models/reply-buffer.ts';
import type { Secrets } from '../config/secrets.ts';
import type { Attempt } from './attempt.ts';
import { joinText } from '../journal/fold-model.ts';
import type { CallPart, ReplyPart, Usage } from '../journal/model-records.ts';
import type { RecordBody } from '../journal/records.ts';
import type { RunState } from '../journal/state.ts';

const MAX_REASON_CHARACTERS = 200;

/** Empty input means `{}`. Malformed input is never repaired. */
function parseArguments(input: string, cutOff: boolean): JsonObject | undefined {
  if (!input.trim()) return cutOff ? undefined : {};
  try {
    const value = parseJsonText(input);
    return isObject(value) && !exceedsDepth(value, MAX_ARGUMENT_DEPTH) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Opaque data is kept exactly or dropped: masked, or beside masked text, it would fail its signature. */
function filterOpaqueData(secrets: Secrets, opaque: SharedV4ProviderOptions | undefined) {
  return opaque && !secrets.findSecretName(JSON.stringify(opaque)) ? opaque : undefined;
}

function maskTextPart(
  secrets: Secrets,
  { type, text, providerOptions }: TextOrReasoningPart,
): TextOrReasoningPart {
  const masked = secrets.mask(text);
  const opaque = masked === text && filterOpaqueData(secrets, providerOptions);
  return opaque ? { type, text, providerOptions: opaque } : { type, text: masked };
}

function isCutOff(state: RunState, model: Model, reply: Reply, usage: Usage): boolean {
  if (reply.cutOff) return true;
  const lastCall = reply.parts.findLast((part) => part.type === 'tool-call');
  if (!lastCall || usage.estimated) return false;
  return hasReachedTokenLimit(lastCall, usage, {
    maxOutputTokens: state.agent.config.profile.maxTokens || Infinity,
    window: state.model.observed?.get(model.source)?.window ?? model.window ?? Infinity,
  });
}

export function buildReplyRecord(
  { state, secrets, models }: Attempt,
  model: Model,
  reply: Reply,
  usage: Usage,
  requestBytes: number | undefined,
): RecordBody {
  const { id: runId } = state.manifest;
  const step = state.used.steps + 1;
  const callIds = new Set<string>();
  const cutOff = isCutOff(state, model, reply, usage);
  let bytes = 0;
  const toCall = (
    { toolCallId, toolName, input, providerMetadata }: LanguageModelV4ToolCall,
    index: number,
  ): CallPart => {
    // A power failure can lose a reply that an operator has seen. The next reply must not reuse its ids.
    const id = computeSha256(
      `${runId} ${state.model.requestedAt} ${step} ${index} ${toolName} ${secrets.mask(input)}`,
    ).slice(0, 16);
    // Some servers give every call the same id, or none.
    const callId = toolCallId && !callIds.has(toolCallId) ? secrets.mask(toolCallId) : `call_${id}`;
    callIds.add(callId);
    const args = parseArguments(input, cutOff);
    const call: CallPart = {
      type: 'call',
      id,
      callId,
      tool: models.getToolName(toolName) ?? secrets.mask(toolName),
      arguments: secrets.maskAll(args ?? {}),
    };
    if (!args) call.malformed = secrets.mask(input);
    if (filterOpaqueData(secrets, providerMetadata)) call.providerOptions = providerMetadata;
    return call;
  };
  const parts = reply.parts.map((part, index): ReplyPart => {
    bytes += Buffer.byteLength(part.type === 'tool-call' ? part.input : part.text);
    return part.type === 'tool-call' ? toCall(part, index) : maskTextPart(secrets, part);
  });
  const { name, source } = model;
  const record: RecordBody = { type: 'model_replied', parts, usage, bytes, model: name };
  if (source !== name) record.source = source;
  if (reply.servedAs && reply.servedAs !== name) record.servedAs = secrets.mask(reply.servedAs);
  if (requestBytes) record.requestBytes = requestBytes;
  if (reply.refused) record.refused = secrets.mask(reply.refused).slice(0, MAX_REASON_CHARACTERS);
  if (cutOff) return { ...record, cutOff: true };
  const answer = callIds.size === 0 ? joinText(parts, 'text') : '';
  if (!answer.trim()) return record;
  const { profile, provider } = state.agent.config;
  const mediaType =
    provider.responseFormat === 'json_object' ? 'application/json' : 'text/markdown';
  const artifact = {
    id: `answer-${step}`,
    type: profile.summaryArtifactType,
    schemaVersion: 'v1',
    mediaType,
  };
  return {
    ...record,
    artifacts: [{ ...artifact, provenance: 'model', bytes: Buffer.byteLength(answer) }],
  };
}
