import { KeyedMutex } from '../util/mutex.ts';
import type { Notes, Part, Store, StoredRun } from './store.ts';

interface MemoryRun {
  parts: Map<Part, Buffer>;
  /** Grows by doubling. The journal is its first `length` bytes. */
  buffer: Buffer;
  length: number;
  head: number;
  driver?: StoredRun;
}

function createRunHandle(run: MemoryRun): StoredRun {
  const sliceFrom = (offset: number) => run.buffer.subarray(offset, run.length);
  const handle: StoredRun = {
    get: async (part) => run.parts.get(part),
    put: async (part, content) => void run.parts.set(part, Buffer.from(content)),
    read: async (offset) => Buffer.from(sliceFrom(offset)),
    async append(offset, tail, line) {
      if (!sliceFrom(offset).equals(tail)) return false;
      run.length = offset + line.length;
      if (run.length > run.buffer.length) run.buffer = Buffer.concat([run.buffer], run.length * 2);
      line.copy(run.buffer, offset);
      return true;
    },
    stamp: () => String(run.length),
    async flush() {},
    async setHead(recordCount) {
      run.head = recordCount;
    },
    head: async () => run.head,
    acquire: async () => (run.driver ??= handle) === handle,
    isDriven: async () => run.driver !== undefined && run.driver !== handle,
    async close() {
      if (run.driver === handle) run.driver = undefined;
    },
  };
  return handle;
}

function createMemoryNotes(): Notes {
  const texts = new Map<string, string>();
  const mutex = new KeyedMutex();
  return {
    get: async (name) => texts.get(name),
    put: async (name, text) => void texts.set(name, text),
    exclusively: (name, work) => mutex.run(name, work),
  };
}

/** A store that keeps its runs in memory, for the lifetime of the object. */
export function memoryStore(): Store {
  const runs = new Map<string, MemoryRun>();
  const removed = new Set<string>();
  return {
    durable: false,
    notes: createMemoryNotes(),
    async remove(id) {
      removed.add(id);
      runs.delete(id);
    },
    wasRemoved: async (id) => removed.has(id),
    async create(id, manifest, journal, extraParts) {
      if (runs.has(id) || removed.has(id)) return false;
      const parts = new Map(extraParts).set('run.json', manifest);
      runs.set(id, { parts, buffer: Buffer.from(journal), length: journal.length, head: 0 });
      return true;
    },
    ids: async () => [...runs.keys()],
    async open(id) {
      const run = runs.get(id);
      return run && createRunHandle(run);
    },
  };
}
