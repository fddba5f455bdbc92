import { mkdir, readFile, readdir } from 'node:fs/promises';
import path from 'node:path';
import { ReinsError, escapeLine, hasCode } from '../../harness/format/index.ts';
import {
  createFile,
  describeFileError,
  getBundledPath,
} from '../../harness/runtime/entries/files.ts';
import { type OutputOptions, printResult } from '../output.ts';
import { paragraphs, section } from '../terminal/layout.ts';

const EXAMPLES = getBundledPath('resources', 'examples');

async function copyExamples(folder: string) {
  const written: string[] = [];
  const kept: string[] = [];
  await mkdir(folder, { recursive: true });
  for (const name of (await readdir(EXAMPLES)).sort()) {
    // Not copyFile, which would carry over the mode of a read-only installation.
    const content = await readFile(path.join(EXAMPLES, name));
    try {
      await createFile(path.join(folder, name), content);
      written.push(name);
    } catch (error) {
      if (!hasCode(error, 'EEXIST')) throw error;
      kept.push(name);
    }
  }
  return { written, kept };
}

export async function init(dir: string, options: OutputOptions): Promise<void> {
  const folder = path.resolve(dir);
  const { written, kept } = await copyExamples(folder).catch((error: unknown) => {
    const cause = hasCode(error, 'EEXIST', 'ENOTDIR')
      ? 'it is not a folder.'
      : describeFileError(error);
    throw new ReinsError('refused', `cannot write the examples to ${dir}: ${cause}`);
  });
  const next = ['report', 'approval'].map(
    (name) => `reins run --config ${name}.config.json --event ${name}.event.json`,
  );
  printResult(options, { folder, written, kept }, () =>
    paragraphs([
      `The examples are in ${escapeLine(folder)}. They work offline.`,
      section('Already there, and left as they were', kept.join('\n')),
      section('Next, in that folder', next.join('\n')),
    ]),
  );
}
