// Bundles that the operating system passes to the app: a double click, "Open with", or an argument.
import path from 'node:path';
import { fileURLToPath } from 'node:url';

/** Linux desktops may pass a file as a URL. */
export function findBundlePaths(args: string[], cwd: string): string[] {
  return args
    .filter((arg) => !arg.startsWith('-') && /\.(reins-plugin|mcpb)$/i.test(arg))
    .map((arg) => (arg.startsWith('file:///') ? convertFileUrl(arg) : path.resolve(cwd, arg)));
}

function convertFileUrl(url: string): string {
  try {
    return fileURLToPath(url);
  } catch {
    // The review will say that there is no such file.
    return url;
  }
}
