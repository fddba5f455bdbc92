import path from 'node:path';
import type { Desktop } from '../platform.ts';

/** Calls `save` with the path that the operator selects. Returns the saved file names, or null if cancelled. */
export async function saveAs(
  desktop: Desktop,
  options: Parameters<Desktop['showSaveDialog']>[0],
  save: (file: string) => Promise<string[] | void>,
): Promise<string | null> {
  const selected = await desktop.showSaveDialog(options);
  if (selected === undefined) return null;
  const files = (await save(selected)) ?? [selected];
  return files.map((file) => path.basename(file)).join(', ');
}
