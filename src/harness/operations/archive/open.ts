// Opens and verifies an untrusted archive.
import { readFile, stat } from 'node:fs/promises';
import type { Clock } from '../../util/clock.ts';
import { ReinsError, hasCode, getErrorMessage } from '../../util/errors.ts';
import { computeSha256 } from '../../util/json.ts';
import { withStoredRun } from '../../journal/access.ts';
import { DamageError, Journal } from '../../journal/journal.ts';
import { listArtifactHashes } from '../../journal/referenced-artifacts.ts';
import type { RunSummary } from '../../journal/report.ts';
import { buildReport } from '../../journal/summary.ts';
import type { Store, StoredRun } from '../../stores/store.ts';
import {
  ARCHIVE_VERSION,
  CONTENTS,
  type Contents,
  REINS_VERSION,
  REPORT,
  contentsSchema,
} from './contents.ts';
import { renderReport } from './report-page.ts';
import { type Files, assertWithinLimits, unzipFiles } from './zip.ts';

export interface Archive {
  contents: Contents;
  run: RunSummary;
  /**
   * `journal`: the report equals one regenerated from the journal. `checksum`: another version of
   * Reins wrote it, and this version's differs, so only its checksum was verified.
   */
  reportCheckedBy: 'journal' | 'checksum';
  /** Holds the one run. Every operation that would record or execute is refused. */
  store: Store;
}

const createDamageError = (errorMessage: string) =>
  new ReinsError('damaged', `The archive is damaged: ${errorMessage}.`);

async function readArchiveBytes(file: string): Promise<Uint8Array> {
  try {
    const stats = await stat(file);
    if (!stats.isFile()) throw new ReinsError('invalid_input', `${file} is not a file.`);
    assertWithinLimits(1, stats.size);
    return await readFile(file);
  } catch (error) {
    if (error instanceof ReinsError) throw error;
    const reason = hasCode(error, 'ENOENT') ? 'there is no such file' : getErrorMessage(error);
    throw new ReinsError('invalid_input', `Cannot read ${file}: ${reason}.`);
  }
}

function parseContents(files: Files): Contents {
  const text = files.get(CONTENTS);
  if (!text) throw new ReinsError('damaged', `This is not a Reins archive: it has no ${CONTENTS}.`);
  const value = JSON.parse(String(text)) as Partial<Contents> | null;
  if (Number(value?.archiveVersion) > ARCHIVE_VERSION)
    throw new ReinsError('refused', 'This archive needs a newer Reins.');
  const { data, error } = contentsSchema.safeParse(value);
  if (!data)
    throw createDamageError(`${CONTENTS} has no valid "${error.issues[0]?.path.join('.')}"`);
  return data;
}

/** Verifies the journal and each file that it references. Returns the journal and those names. */
async function checkRun(contents: Contents, stored: StoredRun, files: Files, clock: Clock) {
  const named = new Set<string>();
  const journal = await Journal.read(contents.runId, stored, clock, (record) =>
    listArtifactHashes(record).forEach((hash) => named.add(`artifacts/${hash}`)),
  );
  journal.assertIntact();
  if (journal.state.seq !== contents.records)
    throw createDamageError(
      `its journal had ${contents.records} records, and now has ${journal.state.seq}`,
    );
  if (journal.tail.length > 0 || journal.end.hash !== contents.lastHash)
    throw createDamageError('its journal does not end as it did');
  for (const name of named) {
    const content = files.get(name);
    if (!content || name !== `artifacts/${computeSha256(content)}`)
      throw createDamageError(`${name} ${content ? 'was changed' : 'is missing'}`);
  }
  return { journal, named };
}

function verifyChecksums({ files: sums }: Contents, files: Files, named: Set<string>): void {
  const expected = new Set([REPORT, 'run.json', 'journal.jsonl', 'logs.json', ...named]);
  for (const name of new Set([REPORT, ...Object.keys(sums), ...files.keys()])) {
    if (name === CONTENTS) continue;
    const content = files.get(name);
    if (!content) throw createDamageError(`${name} is missing`);
    if (!expected.has(name) || !Object.hasOwn(sums, name))
      throw createDamageError(`${name} was added`);
    if (computeSha256(content) !== sums[name]) throw createDamageError(`${name} was changed`);
  }
}

/** A read-only store that holds one run, from an archive's files. */
function createArchiveStore(runId: string, files: Files): Store {
  const reject = () =>
    Promise.reject(new ReinsError('refused', 'An archive is read-only. Nothing in it can be run.'));
  const stored: StoredRun = {
    get: async (part) => files.get(part),
    read: async (offset) => (files.get('journal.jsonl') ?? Buffer.alloc(0)).subarray(offset),
    head: async () => 0,
    isDriven: async () => false,
    async close() {},
    put: reject,
    append: reject,
    flush: reject,
    setHead: reject,
    acquire: reject,
  };
  return {
    durable: false,
    refuseUse: reject,
    ids: async () => [runId],
    open: async (id) => (id === runId ? stored : undefined),
    wasRemoved: async () => false,
    create: reject,
    remove: reject,
  };
}

async function verifyArchive(files: Files, clock: Clock): Promise<Archive> {
  const contents = parseContents(files);
  const store = createArchiveStore(contents.runId, files);
  const { journal, named } = await withStoredRun(store, contents.runId, (stored) =>
    checkRun(contents, stored, files, clock),
  );
  verifyChecksums(contents, files, named);
  const report = buildReport(journal, false);
  const isSame = files.get(REPORT)?.equals(await renderReport(report, contents));
  if (!isSame && contents.reinsVersion === REINS_VERSION)
    throw createDamageError(`${REPORT} was changed: it is not what the journal gives`);
  const run = { ...report.run, resumable: false };
  return { contents, run, reportCheckedBy: isSame ? 'journal' : 'checksum', store };
}

export async function openArchive(file: string | Uint8Array, clock: Clock): Promise<Archive> {
  const files = await unzipFiles(typeof file === 'string' ? await readArchiveBytes(file) : file);
  return verifyArchive(files, clock).catch((error: unknown) => {
    if (error instanceof DamageError) throw createDamageError(error.damage.message);
    // Invalid content can have valid hashes, and then fails where it is first read.
    throw error instanceof ReinsError
      ? error
      : createDamageError(`it cannot be read (${getErrorMessage(error)})`);
  });
}
