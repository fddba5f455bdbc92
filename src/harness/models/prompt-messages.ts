// Transformations that adapt a conversation's message to one model.
import type { LanguageModelV4Message, LanguageModelV4ToolResultOutput } from '@ai-sdk/provider';
import type { Secrets } from '../config/secrets.ts';

type Message = LanguageModelV4Message;

/** The size in bytes that an image counts as when a request is measured. */
export const IMAGE_BYTES = 5000;

/** Estimates a message's size in a request. Opaque data costs few or no tokens, so it is excluded. */
export function measureMessage({ content }: Message): number {
  if (typeof content === 'string') return Buffer.byteLength(JSON.stringify(content));
  // A replacer function would take JSON.stringify off its fast path.
  const parts = content.map((part) =>
    part.providerOptions ? { ...part, providerOptions: undefined } : part,
  );
  return Buffer.byteLength(JSON.stringify(parts));
}

/** Keeps the start of `text` and its end, where a result's notes are. */
export function truncateMiddle(text: string, length: number, gap = '…'): string {
  if (text.length <= length + gap.length) return text;
  const tail = Math.floor(length / 4);
  return (text.slice(0, length - tail) + gap + text.slice(text.length - tail)).toWellFormed();
}

function rewriteResults(
  message: Message,
  rewrite: (text: string, isLast: boolean) => string,
): Message {
  if (message.role !== 'tool') return message;
  const content = message.content.map((part, index) => {
    if (part.type !== 'tool-result' || !('value' in part.output)) return part;
    const { type, value } = part.output;
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    const rewritten = rewrite(text, index === message.content.length - 1);
    if (rewritten === text) return part;
    const output: LanguageModelV4ToolResultOutput = {
      type: type === 'error-text' ? type : 'text',
      value: rewritten,
    };
    return { ...part, output };
  });
  return { ...message, content };
}

export function truncateResults(message: Message, length: number): Message {
  return rewriteResults(message, (text) =>
    truncateMiddle(
      text,
      length,
      `\n[Cut from ${text.length} characters to fit your context. Ask for less at a time.]\n`,
    ),
  );
}

/** An operator's answer can be recorded by a process that lacks a secret's value, and so cannot mask it. */
export function maskMessage(message: Message, secrets: Secrets): Message {
  if (secrets.values.size === 0) return message;
  if (message.role === 'user') {
    const content = message.content.map((part) =>
      part.type === 'text' ? { ...part, text: secrets.mask(part.text) } : part,
    );
    return { ...message, content };
  }
  if (message.role !== 'tool') return message;
  const content = message.content.map((part) => {
    if (part.type !== 'tool-result' || !('value' in part.output)) return part;
    const output = { ...part.output, value: secrets.maskAll(part.output.value) };
    return { ...part, output: output as LanguageModelV4ToolResultOutput };
  });
  return { ...message, content };
}

export function appendNote(message: Message, note: string): Message {
  return rewriteResults(message, (text, isLast) => (isLast ? `${text}\n\n${note}` : text));
}

/** Extends the goal's message, since some chat templates reject consecutive user messages. */
export function appendSummary(goal: Message, summary: string): Message {
  if (goal.role !== 'user') return goal;
  const content = goal.content.map((part) =>
    part.type === 'text' ? { ...part, text: `${part.text}\n\n${summary}` } : part,
  );
  return { ...goal, content };
}

/**
 * Converts another model's step: drops its reasoning and signatures, and replaces its call ids,
 * whose format this model may reject. Returns undefined for a reply with only reasoning.
 */
export function toPortableMessage(message: Message, step: number): Message | undefined {
  let callCount = 0;
  // Every provider accepts nine alphanumeric characters.
  const nextId = () =>
    `c${step.toString(36).padStart(5, '0')}${(callCount++).toString(36).padStart(3, '0')}`;
  if (message.role === 'tool')
    return {
      role: 'tool',
      content: message.content.map((part) => ({ ...part, toolCallId: nextId() })),
    };
  if (message.role !== 'assistant') return message;
  const content: typeof message.content = [];
  for (const part of message.content) {
    if (part.type === 'text' && part.text.trim()) content.push({ type: 'text', text: part.text });
    if (part.type !== 'tool-call') continue;
    const { type, toolName, input } = part;
    content.push({ type, toolCallId: nextId(), toolName, input });
  }
  return content.length > 0 ? { role: 'assistant', content } : undefined;
}
