import type { RunUpdate } from '../../harness/runtime/index.ts';
import {
  describeInterruption,
  describeInvocation,
  describeNote,
  escapeLine,
  escapeText,
  formatCount,
} from '../../harness/format/index.ts';
import { printNote } from '../output.ts';
import { callText, stateText } from './invocation-text.ts';
import { GUTTER, excerpt, paint, shortId } from './layout.ts';

/** A tool may report its progress thousands of times a second. */
const REPORT_INTERVAL_MS = 1000;

/** Shows an attempt on stderr as it happens. */
export class Progress {
  /** The text of the latest reply, as far as it was streamed. */
  lastReply = '';
  readonly #streamText: boolean;
  #announced = false;
  #midLine = false;
  /** The calls in flight, and when each one's progress was last shown. */
  readonly #calls = new Map<string, { tool: string; shownAt: number }>();

  constructor({ streamText }: { streamText: boolean }) {
    this.#streamText = streamText;
  }

  show(update: RunUpdate): void {
    if (!this.#announced) this.note(paint('dim', `Run ${shortId(update.runId)}`));
    this.#announced = true;
    if (update.type === 'text') return this.#stream(update.text);
    if (update.type === 'progress') return this.#report(update);
    const { record, invocation } = update;
    this.endLine();
    switch (record.type) {
      case 'model_requested':
        this.lastReply = '';
        break;
      case 'intent':
        if (!invocation) break;
        this.#calls.set(invocation.id, { tool: invocation.tool, shownAt: -Infinity });
        this.note(paint('dim', `→ ${describeInvocation(invocation)}`));
        break;
      case 'replied':
      case 'closed':
      case 'unknown':
      case 'approval_requested':
        this.#calls.delete(record.id);
        if (invocation) this.note(`${stateText(invocation)}: ${callText(invocation)}`);
        break;
      case 'model_interrupted':
        this.note(paint('dim', escapeLine(describeInterruption(record))));
        break;
      case 'model_errored':
        this.note(paint('yellow', escapeLine(describeNote(record))));
        break;
      case 'compacted':
      case 'event_folded':
      case 'tool_changed':
        this.note(paint('dim', escapeLine(describeNote(record))));
        break;
      case 'reminded':
        this.note(paint('dim', 'The contract is unmet, and the model was told what is missing.'));
        break;
      case 'tail_set_aside':
        this.note('A half-written last record was set aside.');
        break;
      default:
    }
  }

  note(text: string): void {
    this.endLine();
    printNote(text);
  }

  endLine(): void {
    if (this.#midLine) process.stderr.write('\n');
    this.#midLine = false;
  }

  #report({ invocationId, progress, total, message }: RunUpdate & { type: 'progress' }): void {
    const call = this.#calls.get(invocationId);
    if (!call || performance.now() - call.shownAt < REPORT_INTERVAL_MS) return;
    call.shownAt = performance.now();
    const amount = formatCount(progress) + (total ? ` of ${formatCount(total)}` : '');
    const words = message ? ` · ${excerpt(message, 160)}` : '';
    this.note(paint('dim', `  ${escapeLine(call.tool)}: ${amount}${words}`));
  }

  #stream(text: string): void {
    if (!this.#streamText || !text) return;
    this.lastReply += text;
    const shown = escapeText(text).replace(/\n(?!$)/g, `\n${GUTTER}`);
    process.stderr.write(this.#midLine ? shown : GUTTER + shown);
    this.#midLine = !text.endsWith('\n');
  }
}
