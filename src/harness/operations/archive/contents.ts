// `archive.json`, the index of an archive.
import { z } from 'zod';
import manifest from '../../../../package.json' with { type: 'json' };

export const CONTENTS = 'archive.json';
export const REPORT = 'report.html';
export const ARCHIVE_VERSION = 1;
export const REINS_VERSION = manifest.version;

const hash = z.string().regex(/^[0-9a-f]{64}$/);

export const contentsSchema = z.object({
  archiveVersion: z.int().positive(),
  runId: z.string().regex(/^[0-9a-f]{32}$/),
  exportedAt: z.int().min(0).max(8.64e15),
  exportedBy: z.string(),
  /** Another version may render the report differently. */
  reinsVersion: z.string(),
  records: z.int().positive(),
  /** Covers the whole run: `run.json`, every record, and each file that a record references. */
  lastHash: hash,
  /** The SHA-256 of every other file, by name. */
  files: z.record(z.string(), hash),
});
export type Contents = z.output<typeof contentsSchema>;
/** The export metadata that the report shows. */
export type Provenance = Omit<Contents, 'files'>;
