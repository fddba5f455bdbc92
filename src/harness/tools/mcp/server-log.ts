import { stripVTControlCharacters } from 'node:util';

/** Far longer than a secret, so a partly received secret is never truncated. */
const MAX_CHARS = 32 * 1024;
const TAIL_CHARS = 2000;
const HISTORY_CHARS = 128 * 1024;

/** The tail of one server process's or connection's log, with secrets masked. */
export class ServerLog {
  // Separate buffers, or one stream's line could split a secret on another.
  readonly #text = { protocol: '', stdout: '', stderr: '' };
  readonly #mask: (text: string) => string;

  constructor(mask: (text: string) => string) {
    this.#mask = mask;
  }

  append(stream: 'protocol' | 'stdout' | 'stderr', text: string): void {
    const log = this.#text[stream] + text;
    this.#text[stream] = log.length > 2 * MAX_CHARS ? this.#mask(log).slice(-MAX_CHARS) : log;
  }

  #getMaskedTail(charCount: number): string {
    return Object.values(this.#text)
      .map((text) => this.#mask(stripVTControlCharacters(text)).trim().slice(-charCount))
      .filter(Boolean)
      .join('\n');
  }

  /** Returns the protocol log, then non-protocol stdout, then stderr. */
  text(): string {
    return this.#getMaskedTail(MAX_CHARS);
  }

  /** Returns a tail of each stream, short enough for an error or a record. */
  tail(): string {
    return this.#getMaskedTail(TAIL_CHARS);
  }

  withTail(message: string): string {
    const tail = this.tail();
    return tail ? `${message}\nIts last output:\n${tail}` : message;
  }
}

/** Joins a server's masked logs from before and after a restart, up to `HISTORY_CHARS`. */
export function joinLogs(earlier = '', later = ''): string {
  return [earlier, later]
    .filter(Boolean)
    .join('\n[The server was started again.]\n')
    .slice(-HISTORY_CHARS);
}
