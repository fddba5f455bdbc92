import type { RuntimeEnvironment, StoreScope } from '../../execution/environment.ts';
import { computeSha256 } from '../../util/json.ts';
import { findRun, withStoredRun } from '../../journal/access.ts';
import { Journal } from '../../journal/journal.ts';
import { listArtifactHashes } from '../../journal/referenced-artifacts.ts';
import { buildReport } from '../../journal/summary.ts';
import type { StoredRun } from '../../stores/store.ts';
import { ARCHIVE_VERSION, CONTENTS, type Contents, REINS_VERSION, REPORT } from './contents.ts';
import { renderReport } from './report-page.ts';
import { type Files, assertWithinLimits, zipFiles } from './zip.ts';

export interface Exported {
  contents: Contents;
  bytes: Uint8Array;
}

async function collectFiles(environment: RuntimeEnvironment, runId: string, stored: StoredRun) {
  const hashes = new Set<string>();
  const journal = await Journal.read(runId, stored, environment.clock, (record) =>
    listArtifactHashes(record).forEach((hash) => hashes.add(hash)),
  );
  journal.assertIntact();
  const files: Files = new Map();
  let size = 0;
  const addFile = (name: string, content: Buffer | undefined) =>
    content && assertWithinLimits(files.set(name, content).size, (size += content.length));
  const provenance = {
    archiveVersion: ARCHIVE_VERSION,
    runId,
    exportedAt: environment.clock.now(),
    exportedBy: environment.operator,
    reinsVersion: REINS_VERSION,
    records: journal.state.seq,
    lastHash: journal.end.hash,
  };
  // The recorded sizes reject an oversized run before any artifact is read or the page is rendered.
  const sizes = new Map(journal.state.artifacts.map(({ sha256: hash, bytes }) => [hash, bytes]));
  const artifactBytes = hashes.values().reduce((total, hash) => total + (sizes.get(hash) ?? 0), 0);
  assertWithinLimits(hashes.size, journal.end.bytes + artifactBytes);
  addFile(
    REPORT,
    await renderReport(buildReport(journal, false), provenance, journal.end.bytes + artifactBytes),
  );
  addFile('run.json', await stored.get('run.json'));
  // A driver may have appended since.
  addFile('journal.jsonl', (await stored.read(0)).subarray(0, journal.end.bytes));
  addFile('logs.json', await stored.get('logs.json'));
  for (const hash of hashes) addFile(`artifacts/${hash}`, await journal.getArtifact(hash));
  const sums = Object.fromEntries(
    [...files].map(([name, content]) => [name, computeSha256(content)]),
  );
  const contents = { ...provenance, files: sums };
  addFile(CONTENTS, Buffer.from(`${JSON.stringify(contents, null, 2)}\n`));
  return { contents, files };
}

export async function exportRun(
  { environment, store }: StoreScope,
  prefix: string,
): Promise<Exported> {
  const runId = await findRun(store, prefix);
  const { contents, files } = await withStoredRun(store, runId, (stored) =>
    collectFiles(environment, runId, stored),
  );
  return { contents, bytes: await zipFiles(files, contents.exportedAt) };
}
