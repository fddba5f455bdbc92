import { isUtf8 } from 'node:buffer';
import { ReinsError, escapeText, formatBytes } from '../../harness/format/index.ts';
import { saveFile } from '../../harness/runtime/entries/files.ts';
import { printResult } from '../output.ts';
import { type ReadOptions, withRun } from '../session.ts';

interface ArtifactOptions extends ReadOptions {
  artifactId: string;
  output?: string;
  force?: boolean;
}

export async function exportArtifact(options: ArtifactOptions): Promise<void> {
  const { artifactId, output } = options;
  const { artifact, bytes } = await withRun(options, ({ runtime, store }, runId) =>
    runtime.readArtifact(runId, artifactId, { store }),
  );
  const size = formatBytes(bytes.length);
  if (output !== undefined) {
    await saveFile(output, bytes, { overwrite: options.force });
    printResult(options, { artifact, file: output }, () =>
      escapeText(`Saved ${size} in ${output}.`),
    );
  } else if (!options.json && !process.stdout.isTTY) {
    process.stdout.write(bytes);
  } else {
    const encoding = isUtf8(bytes) ? 'utf8' : 'base64';
    const data = Buffer.from(bytes).toString(encoding);
    printResult(options, { artifact, encoding, data }, () => {
      if (encoding === 'utf8') return escapeText(data);
      throw new ReinsError('refused', `the artifact is ${size} of binary data. Use --output FILE.`);
    });
  }
}
