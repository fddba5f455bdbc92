import type { Part } from '../stores/store.ts';
import type { Journal } from './journal.ts';
import type { JournalRecord } from './records.ts';

/** The hashes of the files in `artifacts/` that `record` references. */
export function listArtifactHashes(record: JournalRecord): string[] {
  if (record.type === 'tail_set_aside') return [record.sha256];
  const changes = ('changes' in record && record.changes) || [];
  const copies = changes.flatMap((change) => (change.hasBinaryCopy && change.beforeDigest) || []);
  const stored = changes
    .flatMap(({ before, after }) => [before, after])
    .filter((content) => content?.text === undefined);
  const artifacts = ('artifacts' in record && record.artifacts) || [];
  return [...[...stored, ...artifacts].flatMap((reference) => reference?.sha256 ?? []), ...copies];
}

/** Reads and verifies each file that `records` reference. */
export async function readReferencedArtifacts(
  journal: Journal,
  records: JournalRecord[],
): Promise<Map<Part, Buffer>> {
  const files = new Map<Part, Buffer>();
  for (const hash of new Set(records.flatMap(listArtifactHashes)))
    files.set(`artifacts/${hash}`, await journal.getArtifact(hash));
  return files;
}
