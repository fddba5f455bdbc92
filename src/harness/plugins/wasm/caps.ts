// Bounds what core modules can allocate. A worker's resource limits exclude Wasm memory, so each
// memory's and table's maximum is rewritten, and V8 enforces it.
import { LIMITS } from '../../config/plugin-manifest.ts';

const PAGE_BYTES = 65_536;
const MAX_MEMORIES = 4;
const MAX_TABLES = 16;
const TABLE_ENTRIES = 100_000;
const HEADER_BYTES = 8;
const SECTION = { type: 1, table: 4, memory: 5 };
const FUNCTION_TYPE = 0x60;
/** funcref and externref. */
const REFERENCES = new Set([0x70, 0x6f]);
/** The numbers, v128, those references and exnref. */
const PLAIN_VALUES = new Set([0x7f, 0x7e, 0x7d, 0x7c, 0x7b, ...REFERENCES, 0x69]);

class Cursor {
  readonly #bytes: Uint8Array;
  #offset = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
  }

  get done(): boolean {
    return this.#offset >= this.#bytes.length;
  }

  take(length: number): Uint8Array {
    if (this.#offset + length > this.#bytes.length) throw new Error('has a truncated module');
    return this.#bytes.subarray(this.#offset, (this.#offset += length));
  }

  byte(): number {
    return this.take(1)[0] ?? 0;
  }

  /** An unsigned LEB128 number. */
  number(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }
}

const encodeLeb128 = (value: number): number[] =>
  value < 0x80 ? [value] : [(value % 0x80) | 0x80, ...encodeLeb128(Math.floor(value / 0x80))];

function parseSections(module: Uint8Array): { id: number; body: Uint8Array }[] {
  const cursor = new Cursor(module.subarray(HEADER_BYTES));
  const sections = [];
  while (!cursor.done) sections.push({ id: cursor.byte(), body: cursor.take(cursor.number()) });
  return sections;
}

/** Garbage-collected arrays and structs would live outside any memory. */
function checkTypes(cursor: Cursor): void {
  const arePlain = () => cursor.take(cursor.number()).every((type) => PLAIN_VALUES.has(type));
  for (let remaining = cursor.number(); remaining > 0; remaining--) {
    if (cursor.byte() !== FUNCTION_TYPE || !arePlain() || !arePlain())
      throw new Error('uses garbage-collected types, which the sandbox cannot bound');
  }
}

function capLimits(cursor: Cursor, max: number, kind: string): number[] {
  const flags = cursor.byte();
  if (flags > 1) throw new Error(`has a shared or 64-bit ${kind}`);
  const min = cursor.number();
  if (min > max) throw new Error(`starts with a ${kind} that is over the limit`);
  return [1, ...encodeLeb128(min), ...encodeLeb128(Math.min(flags ? cursor.number() : max, max))];
}

function capSection(id: number, body: Uint8Array, pages: number): Uint8Array {
  const cursor = new Cursor(body);
  if (id === SECTION.type) checkTypes(cursor);
  if (id !== SECTION.table && id !== SECTION.memory) return body;
  const entries = Array.from({ length: cursor.number() }, () => {
    if (id === SECTION.memory) return capLimits(cursor, pages, 'memory');
    const type = cursor.byte();
    if (!REFERENCES.has(type)) throw new Error('has a table of a type that the sandbox lacks');
    return [type, ...capLimits(cursor, TABLE_ENTRIES, 'table')];
  });
  return Uint8Array.from([...encodeLeb128(entries.length), ...entries.flat()]);
}

/**
 * The memories share the limit equally, which holds if no module is instantiated twice. An error's
 * message completes "The component …".
 */
export function capModules(modules: Map<string, Uint8Array>): Map<string, Uint8Array> {
  const parsed = [...modules].map(([name, bytes]) => ({
    name,
    bytes,
    parts: parseSections(bytes),
  }));
  const count = (section: number) =>
    parsed
      .flatMap(({ parts }) => parts.filter(({ id }) => id === section))
      .reduce((sum, { body }) => sum + new Cursor(body).number(), 0);
  const memories = count(SECTION.memory);
  if (memories > MAX_MEMORIES) throw new Error(`has more than ${MAX_MEMORIES} memories`);
  if (count(SECTION.table) > MAX_TABLES) throw new Error(`has more than ${MAX_TABLES} tables`);
  const pages = Math.floor(LIMITS.memoryBytes / PAGE_BYTES / memories);
  return new Map(
    parsed.map(({ name, bytes, parts }) => {
      const sections = parts.flatMap(({ id, body }) => {
        const capped = capSection(id, body, pages);
        return [Uint8Array.from([id, ...encodeLeb128(capped.length)]), capped];
      });
      return [name, Buffer.concat([bytes.subarray(0, HEADER_BYTES), ...sections])];
    }),
  );
}
