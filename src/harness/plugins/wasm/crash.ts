// A trap carries no cause, so this infers one from the instance's last log line and memories.
import { getErrorMessage } from '../../util/errors.ts';
import { UNCAUGHT } from './protocol.ts';

export interface Memory {
  buffer: ArrayBuffer;
  grow(pages: number): number;
}

/** 4 MiB. A memory that cannot grow by this much counts as full. */
const HEADROOM_PAGES = 64;

function isFull(memory: Memory): boolean {
  try {
    memory.grow(HEADROOM_PAGES);
    return false;
  } catch {
    return true;
  }
}

/** `lastLog` is what the instance's last host call logged. `memories` are unusable afterwards. */
export function describeCrash(error: unknown, lastLog: string, memories: Memory[]): string {
  const message = getErrorMessage(error);
  const thrown = lastLog.startsWith(UNCAUGHT) && lastLog.slice(UNCAUGHT.length).split('\n')[0];
  const full = memories.find(isFull);
  const limit = full && `${Math.round(full.buffer.byteLength / 2 ** 20)} MiB`;
  // With no memory left for an error, the engine throws null.
  if (limit && (thrown ? /^null$|out of memory/.test(thrown) : message.includes('wasm trap')))
    return `it ran out of memory at ${limit}`;
  if (thrown) return thrown;
  if (message.includes('call stack size')) return 'it ran out of stack, as in too deep a recursion';
  // Compilers put the stack at the start of the memory, so it overflows to an address outside it.
  if (message.includes('out of bounds memory'))
    return `it probably ran out of stack, as in too deep a recursion (${message})`;
  if (message.includes('unreachable'))
    return `it gave up, as after a panic or an uncaught exception, and its log may say why (${message})`;
  return message;
}
