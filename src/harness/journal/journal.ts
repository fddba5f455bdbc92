import { setImmediate as nextTurn } from 'node:timers/promises';
import { addDefaults } from '../config/snapshot.ts';
import type { Clock } from '../util/clock.ts';
import { ReinsError, getErrorMessage } from '../util/errors.ts';
import { MAX_STORED_DEPTH, parseJsonText } from '../util/json-codec/parse.ts';
import { stringifyJson } from '../util/json-codec/stringify.ts';
import { computeSha256 } from '../util/json.ts';
import type { Part, Store, StoredRun } from '../stores/store.ts';
import { Mutex } from '../util/mutex.ts';
import { NEWLINE, describeBreak, sealRecord, unsealRecord } from './chain.ts';
import { foldRecord } from './fold.ts';
import { FORMAT_VERSION, type JournalRecord, type Manifest, type RecordBody } from './records.ts';
import type { Damage } from './report.ts';
import { type RunState, createInitialState } from './state.ts';

/** Reading or copying a long journal yields to the event loop after this many bytes. */
const YIELD_INTERVAL_BYTES = 2 ** 19;
const EMPTY_BUFFER = Buffer.alloc(0);

/** Returns the record to append, given the latest state. It may be called more than once. */
export type RecordFactory = (state: RunState) => (RecordBody & { activeMs?: number }) | undefined;

export function createStoreError(id: string, cause: unknown): ReinsError {
  if (cause instanceof ReinsError) return cause;
  const message = `The store failed for run ${id}: ${getErrorMessage(cause)}`;
  return new ReinsError('store_failed', message, { cause });
}

export class DamageError extends ReinsError {
  readonly damage: Damage;

  constructor(id: string, damage: Damage) {
    const hint = damage.closed
      ? `${damage.closed.operator} has closed it.`
      : 'It is read-only. Check its effects, then close it.';
    super('damaged', `Run ${id} is damaged: ${damage.message}. ${hint}`);
    this.damage = damage;
  }
}

/** False if the run exists. A fork begins with `history`, and the `files` that it references. */
export async function createRun(
  store: Store,
  run: Omit<Manifest, 'formatVersion'>,
  history: JournalRecord[] = [],
  files = new Map<Part, Buffer>(),
): Promise<boolean> {
  const manifest = Buffer.from(`${stringifyJson({ formatVersion: FORMAT_VERSION, ...run })}\n`);
  const first: JournalRecord = {
    seq: 1,
    at: run.createdAt,
    type: 'run_created',
    manifestHash: computeSha256(manifest),
  };
  const lines: Buffer[] = [];
  let [previousHash, bytesSinceYield] = ['', 0];
  for (const record of [first, ...history]) {
    const { line, hash } = sealRecord({ ...record, seq: lines.length + 1 }, previousHash);
    lines.push(line);
    previousHash = hash;
    if ((bytesSinceYield += line.length) < YIELD_INTERVAL_BYTES) continue;
    bytesSinceYield = 0;
    await nextTurn();
  }
  return store.create(run.id, manifest, Buffer.concat(lines), files);
}

/** Parses the manifest, after verifying it against the hash in the first record. */
function readManifest(id: string, content: Buffer | undefined, journal: Buffer): Manifest | Damage {
  const first = unsealRecord(
    journal.subarray(0, Math.max(0, journal.indexOf(NEWLINE))),
    '',
  )?.record;
  if (!content) return { record: 0, message: 'run.json is missing' };
  if (journal.length === 0) return { record: 1, message: 'its journal is empty or missing' };
  if (first?.type !== 'run_created') return { record: 1, message: describeBreak(journal, 1, '') };
  if (first.manifestHash !== computeSha256(content))
    return { record: 0, message: 'run.json was changed: it does not match its hash' };
  const manifest = parseJsonText(content.toString(), MAX_STORED_DEPTH) as unknown as Manifest;
  if (manifest.formatVersion > FORMAT_VERSION) {
    throw new ReinsError(
      'refused',
      `Run ${id} has format ${manifest.formatVersion}, which needs a newer Reins.`,
    );
  }
  if (manifest.id !== id) return { record: 0, message: `run.json belongs to run ${manifest.id}` };
  return { ...manifest, snapshot: addDefaults(manifest.snapshot) };
}

async function addClosure(stored: StoredRun, damage: Damage): Promise<Damage> {
  const closed = await stored.get('closed.json');
  return closed ? { ...damage, closed: JSON.parse(closed.toString()) as Damage['closed'] } : damage;
}

/** A verified view of one run's journal. It folds other writers' records, and appends atomically. */
export class Journal {
  readonly id: string;
  readonly stored: StoredRun;
  readonly state: RunState;
  /** Once set, `state` stays at the last good record, and nothing is appended. */
  damage: Damage | undefined;
  /** Bytes after the last complete record: an append in progress, or a torn one. */
  tail: Buffer = EMPTY_BUFFER;
  /** Called for each record after it is folded, including other writers' records. */
  onRecord: ((record: JournalRecord) => void) | undefined;
  /** This handle holds the driver's lock. */
  isDriver = false;
  readonly #clock: Clock;
  #offset = 0;
  #hash = '';
  #storedHead = 0;
  readonly #mutex = new Mutex();
  /** After a failed write or flush, the stored content is uncertain, so this handle stops writing. */
  #failure: ReinsError | undefined;

  private constructor(stored: StoredRun, state: RunState, clock: Clock) {
    this.id = state.manifest.id;
    this.stored = stored;
    this.state = state;
    this.#clock = clock;
  }

  /** Rejects with a `DamageError` only if the manifest or the first record is damaged. */
  static async read(
    id: string,
    stored: StoredRun,
    clock: Clock,
    onRecord?: Journal['onRecord'],
  ): Promise<Journal> {
    // The head is read first, so that it cannot be newer than the journal.
    const [head, content] = await Promise.all([stored.head(), stored.get('run.json')]);
    const bytes = await stored.read(0);
    const manifest = readManifest(id, content, bytes);
    if ('record' in manifest) throw new DamageError(id, await addClosure(stored, manifest));
    const journal = new Journal(stored, createInitialState(manifest), clock);
    journal.onRecord = onRecord;
    await journal.#foldBytes(bytes);
    const record = journal.state.seq + 1;
    if (head >= record + Math.sign(journal.tail.length)) {
      journal.damage ??= {
        record,
        message: `record ${record} is missing: the journal had ${head} records and now ends early`,
      };
    }
    journal.damage &&= await addClosure(stored, journal.damage);
    journal.#storedHead = head;
    return journal;
  }

  /** Continues this closed journal on a new handle. Reads only the records appended since. */
  async reopen(stored: StoredRun): Promise<Journal> {
    const journal = new Journal(stored, this.state, this.#clock);
    journal.#offset = this.#offset;
    journal.#hash = this.#hash;
    journal.#storedHead = this.#storedHead;
    await journal.#readNewRecords();
    return journal;
  }

  /** The offset and hash at the end of the verified records. */
  get end(): { bytes: number; hash: string } {
    return { bytes: this.#offset, hash: this.#hash };
  }

  async #foldBytes(bytes: Buffer): Promise<void> {
    let start = 0;
    let yieldOffset = YIELD_INTERVAL_BYTES;
    for (let end = bytes.indexOf(NEWLINE); end !== -1; end = bytes.indexOf(NEWLINE, start)) {
      const sealed = unsealRecord(bytes.subarray(start, end), this.#hash);
      if (!sealed) {
        const record = this.state.seq + 1;
        this.damage = { record, message: describeBreak(bytes.subarray(start), record, this.#hash) };
        return;
      }
      this.#applyRecord(sealed.record, sealed.hash, end + 1 - start);
      start = end + 1;
      if (start < yieldOffset) continue;
      yieldOffset = start + YIELD_INTERVAL_BYTES;
      await nextTurn();
    }
    this.tail = start < bytes.length ? Buffer.from(bytes.subarray(start)) : EMPTY_BUFFER;
    // A torn write leaves a prefix, perhaps followed by zeros, never a whole record and one other byte.
    if (this.tail.at(-1) && unsealRecord(this.tail.subarray(0, -1), this.#hash)) {
      const record = this.state.seq + 1;
      this.damage = { record, message: `record ${record} was changed: its line does not end` };
    }
  }

  #applyRecord(record: JournalRecord, hash: string, length: number): void {
    foldRecord(this.state, record);
    this.#offset += length;
    this.#hash = hash;
    this.onRecord?.(record);
  }

  #runExclusive<T>(work: () => Promise<T>): Promise<T> {
    return this.#mutex.run(() => (this.#failure ? Promise.reject(this.#failure) : work()));
  }

  readonly #fail = (cause: unknown): never => {
    throw (this.#failure ??= createStoreError(this.id, cause));
  };

  async acquire(): Promise<boolean> {
    return (this.isDriver = await this.stored.acquire());
  }

  assertIntact(): void {
    if (this.damage) throw new DamageError(this.id, this.damage);
  }

  async #readNewRecords(): Promise<void> {
    this.assertIntact();
    await this.#foldBytes(await this.stored.read(this.#offset).catch(this.#fail));
    this.assertIntact();
  }

  /** Folds the records that other writers have appended, including those appended during the read. */
  refresh(): Promise<void> {
    return this.#runExclusive(async () => {
      for (let seq = -1; seq < this.state.seq; await this.#readNewRecords()) seq = this.state.seq;
    });
  }

  /** Appends the result of `draft`, with no other record between the call and the write. Does not flush. */
  append(draft: RecordFactory): Promise<boolean> {
    return this.#runExclusive(async () => {
      this.assertIntact();
      for (;;) {
        const isTorn = this.tail.length > 0;
        const body = isTorn ? await this.#saveTornTail() : draft(this.state);
        if (!body) return false;
        const record: JournalRecord = { seq: this.state.seq + 1, at: this.#clock.now(), ...body };
        const { line, hash } = sealRecord(record, this.#hash);
        if (await this.stored.append(this.#offset, this.tail, line).catch(this.#fail)) {
          this.tail = EMPTY_BUFFER;
          this.#applyRecord(record, hash, line.length);
          if (!isTorn) return true;
        } else await this.#readNewRecords();
      }
    });
  }

  async #saveTornTail(): Promise<RecordBody> {
    return {
      type: 'tail_set_aside',
      sha256: await this.putArtifact(this.tail),
      bytes: this.tail.length,
    };
  }

  /** Stores `content` durably, before any record references it. Returns its hash. */
  async putArtifact(content: Uint8Array): Promise<string> {
    const hash = computeSha256(content);
    await this.stored.put(`artifacts/${hash}`, content).catch(this.#fail);
    return hash;
  }

  /** Reads and verifies content that `putArtifact` stored. */
  async getArtifact(hash: string): Promise<Buffer> {
    const content = /^[0-9a-f]{64}$/.test(hash)
      ? await this.stored.get(`artifacts/${hash}`)
      : undefined;
    if (content && computeSha256(content) === hash) return content;
    throw new ReinsError(
      'damaged',
      `Run ${this.id} is damaged: artifacts/${hash} ${content ? 'was changed' : 'is missing'}.`,
    );
  }

  flush(): Promise<void> {
    return this.#runExclusive(() => this.stored.flush().catch(this.#fail));
  }

  /** Flushes any records not known to be durable. Call it before reporting the state. */
  async commit(): Promise<void> {
    const { seq } = this.state;
    if (seq === this.#storedHead) return;
    await this.flush();
    // The records are durable now, so a failure to store the head must not fail the commit.
    await this.stored.setHead(seq).catch(() => {});
    this.#storedHead = seq;
  }

  /** Waits for queued operations and rejects later ones, so that the handle can be closed. */
  async drain(): Promise<void> {
    await this.#mutex.waitForIdle();
    this.#failure ??= new ReinsError('store_failed', `The journal of run ${this.id} is closed.`);
  }
}
