// Reads the target of a write on the operator's behalf. The model never sees these reads.
import { toText, computeSha256, getValueAt } from '../../util/json.ts';
import type { Verdict } from '../../policy/gate.ts';
import type { ExecutionContext } from '../attempt.ts';
import type { Journal } from '../../journal/journal.ts';
import type { ToolReply } from '../../config/tool.ts';
import { type TargetRead, toContent } from './binding.ts';
import { type Content, isSameContent } from '../../journal/change.ts';

const MAX_INLINE_BYTES = 8 * 1024;
const NOT_FOUND = /ENOENT|no such file|does not exist|not found/i;

export interface ReadContext extends ExecutionContext {
  /** Aborts the reads. */
  stopping: AbortSignal;
}

const findDescriptor = ({ state }: ReadContext, read: TargetRead) =>
  read.server ? undefined : state.tools.get(read.tool);

/** Only a denial stops the read, since the binding is its authority. */
export function authorizeRead(context: ReadContext, read: TargetRead): Promise<Verdict> {
  const binding = (read.server ?? findDescriptor(context, read)?.server)?.binding;
  return context.gate.decide({
    tool: read.tool,
    effect: 'read',
    binding,
    arguments: [read.arguments],
  });
}

/** Returns the unmasked reply. Rejects if none arrives. Call `authorizeRead` first. */
export async function sendRead(context: ReadContext, read: TargetRead): Promise<ToolReply> {
  const { toolbox, stopping: signal } = context;
  const descriptor = findDescriptor(context, read);
  const parsed = descriptor
    ? await toolbox.parse(descriptor, read.arguments)
    : { input: read.arguments };
  if ('error' in parsed) throw new Error(parsed.error);
  const tool = read.server
    ? await toolbox.prepareUnlistedTool(read.server, signal)
    : descriptor && (await toolbox.prepareTool(descriptor, signal));
  if (!tool || !('call' in tool)) throw new Error(`The tool ${read.tool} has changed or gone.`);
  const ask = async () => ({ action: 'cancel' }) as const;
  const call = {
    invocationId: crypto.randomUUID(),
    effect: 'read' as const,
    arguments: read.arguments,
    signal,
    ask,
    onProgress() {},
  };
  const outcome = await tool.call(call, parsed.input);
  if ('output' in outcome) return outcome;
  throw new Error(outcome.message);
}

/** Ignores arguments that match the pattern, or a file named "not found" would never exist. */
function isNotFoundError(error: string, { arguments: args }: TargetRead): boolean {
  const misleading = Object.values(args)
    .map(toText)
    .filter((value) => NOT_FOUND.test(value));
  return NOT_FOUND.test(misleading.reduce((text, value) => text.replaceAll(value, ''), error));
}

/** Returns the target's unmasked text, or null if it does not exist. Rejects if it cannot be read. Call `authorizeRead` first. */
export async function readText(context: ReadContext, read: TargetRead): Promise<string | null> {
  const { state, output } = await sendRead(context, read);
  if (state === 'failed' && isNotFoundError(toText(output), read)) return null;
  if (state === 'failed') throw new Error(toText(output));
  const text = toContent(
    read.resultField && typeof output !== 'string' ? getValueAt(output, read.resultField) : output,
  );
  if (text === undefined) throw new Error(`The result has no ${read.resultField}.`);
  return text;
}

export function computeFingerprint(text: string | null | undefined): Content | null | undefined {
  return typeof text === 'string'
    ? { sha256: computeSha256(text), bytes: Buffer.byteLength(text) }
    : text;
}

/** A recorded artifact is already durable, so the text is not rewritten if `recorded` has it intact. */
export async function storeContent(
  journal: Journal,
  text: string | null | undefined,
  recorded: Content | null | undefined,
): Promise<Content | null | undefined> {
  const content = computeFingerprint(text);
  if (!content || typeof text !== 'string') return content;
  if (content.bytes <= MAX_INLINE_BYTES) return { ...content, text };
  const storedCopy =
    isSameContent(content, recorded) && (await journal.getArtifact(content.sha256).catch(() => {}));
  if (!storedCopy) await journal.putArtifact(Buffer.from(text));
  return content;
}

export async function readContentText(
  journal: Journal,
  content: Content | null | undefined,
): Promise<string | null | undefined> {
  return content ? (content.text ?? String(await journal.getArtifact(content.sha256))) : content;
}
