import { existsSync } from 'node:fs';
import path from 'node:path';
import { saveFile } from '../../util/replace-file.ts';
import { splitLedgerCsv } from './csv.ts';

/** Returns the first of `name-2.csv`, `name-3.csv` and so on that does not exist. */
function findContinuationFile(file: string): string {
  const { dir, name, ext } = path.parse(file);
  for (let number = 2; ; number++) {
    const candidate = path.join(dir, `${name}-${number}${ext}`);
    if (!existsSync(candidate)) return candidate;
  }
}

/**
 * Saves `entries` in `file` and, beyond a spreadsheet's row limit, in new files beside it.
 * `overwrite` applies only to `file`. Returns the paths of all files.
 */
export async function saveLedgerCsv(
  file: string,
  entries: Parameters<typeof splitLedgerCsv>[0],
  { overwrite, maxRows }: { overwrite?: boolean; maxRows?: number },
): Promise<string[]> {
  const files: string[] = [];
  for await (const content of splitLedgerCsv(entries, maxRows)) {
    const destination = files.length === 0 ? file : findContinuationFile(file);
    await saveFile(destination, content, { overwrite: overwrite && files.length === 0 });
    files.push(destination);
  }
  return files;
}
