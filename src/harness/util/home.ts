import { createRequire } from 'node:module';
import path from 'node:path';
import envPaths from 'env-paths';

/** The directory that the console and the CLI share. It contains `runs/` and `agents/`. */
export function getReinsHome(): string {
  return path.resolve(process.env.REINS_HOME || envPaths('reins', { suffix: '' }).data);
}

/** The path of a file that ships with Reins, such as `resources/examples`. */
export function getBundledPath(...segments: string[]): string {
  const manifest = createRequire(import.meta.url).resolve('reins/package.json');
  return path.join(path.dirname(manifest), ...segments);
}
