/** What a run stores beside its journal. */
export type Part = 'run.json' | 'closed.json' | 'logs.json' | `artifacts/${string}`;

/**
 * Persistent storage for runs. A store only reads and writes bytes and holds locks. The journal
 * layer parses and verifies the bytes, in the same way for every store.
 */
export interface Store {
  /** The directory that contains the runs, if there is one. No tool may access it. */
  readonly folder?: string;
  /** Its runs outlive the process. */
  readonly durable: boolean;
  /** Other machines can write to it, so its content is not trusted to define an agent's authority. */
  readonly shared?: boolean;
  /** Folding events and queueing runs need these. */
  readonly notes?: Notes;
  /** A read-only store rejects here, before anything is started or granted for its runs. */
  refuseUse?(): Promise<never>;
  /** Creates a run atomically. False if it exists or was removed. Durable after its first `flush`. */
  create(
    id: string,
    manifest: Buffer,
    journal: Buffer,
    parts?: ReadonlyMap<Part, Buffer>,
  ): Promise<boolean>;
  /** Durably replaces a run by a tombstone, which prevents reuse of its id. */
  remove(id: string, tombstone: Buffer): Promise<void>;
  /** Deletes the remains of any creation or removal that a crash interrupted. */
  sweep?(): Promise<void>;
  wasRemoved(id: string): Promise<boolean>;
  /** The ids of all tombstones. Used to finish interrupted deletions. */
  listRemoved?(): Promise<string[]>;
  ids(): Promise<string[]>;
  open(id: string): Promise<StoredRun | undefined>;
  /** Closes its connections, if it has any. Close the runtimes that use it first. */
  close?(): Promise<void>;
}

/** A key-value store of small texts that concern several runs. */
export interface Notes {
  get(name: string): Promise<string | undefined>;
  /** Atomic, and durable when it resolves. Call it only inside `exclusively`. */
  put(name: string, text: string): Promise<void>;
  /** Runs `work` under a cross-process lock on `name`. The lock is released if its holder exits. */
  exclusively<T>(name: string, work: () => Promise<T>): Promise<T>;
}

/** One caller's handle on a run. Its methods are called one at a time, apart from `put` and `flush`. */
export interface StoredRun {
  get(part: Part): Promise<Buffer | undefined>;
  /** Atomic, and durable when it resolves. */
  put(part: Part, content: Uint8Array): Promise<void>;
  /** The journal from a byte offset to its end. */
  read(offset: number): Promise<Buffer>;
  /**
   * Writes `line` at `offset`, but only if the journal from `offset` equals `tail`, which `line`
   * replaces. The comparison and the write are atomic across processes.
   */
  append(offset: number, tail: Buffer, line: Buffer): Promise<boolean>;
  /** Makes everything appended so far durable, including other handles' appends. */
  flush(): Promise<void>;
  /** Changes with any change to the journal. Without it, the whole journal is read on each open. */
  stamp?(): string;
  /** Stores the count of durable records, so that their removal can be detected. May be lost. */
  setHead(records: number): Promise<void>;
  /** The last count passed to `setHead`, or 0. */
  head(): Promise<number>;
  /** Acquires the driver's lock, which is held until `close` or the exit of this process. */
  acquire(): Promise<boolean>;
  /** Whether another handle holds the driver's lock. Never makes an `acquire` fail. */
  isDriven(): Promise<boolean>;
  close(): Promise<void>;
}

export const isRunId = (name: string) => /^[0-9a-f]{32}$/.test(name);
