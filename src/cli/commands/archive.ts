import type { Contents } from '../../harness/runtime/entries/runs.ts';
import { saveFile } from '../../harness/runtime/entries/files.ts';
import { escapeLine, formatBytes, formatCount } from '../../harness/format/index.ts';
import { type OutputOptions, printResult } from '../output.ts';
import { type OneRunOptions, withSession } from '../session.ts';
import { indent, lines, paint, table } from '../terminal/layout.ts';

interface ExportOptions extends OneRunOptions {
  output: string;
  force?: boolean;
}

function contentsText({ runId, records, files, exportedAt, exportedBy, lastHash }: Contents) {
  const stored = Object.keys(files).filter((name) => name.startsWith('artifacts/')).length;
  const rows = [
    ['Run', runId],
    [
      'Holds',
      `${formatCount(records, 'record')}, ${formatCount(stored, 'artifact file')} and report.html`,
    ],
    ['Exported', `${new Date(exportedAt).toISOString()} by ${escapeLine(exportedBy)}`],
    ['Last hash', lastHash],
  ];
  return indent(table(rows));
}

export async function exportRun(options: ExportOptions): Promise<void> {
  const { runId, output: file } = options;
  const { contents, bytes } = await withSession(options, ({ runtime, store }) =>
    runtime.export(runId, { store }),
  );
  await saveFile(file, bytes, { overwrite: options.force });
  printResult(options, { file, ...contents }, () =>
    lines([`Saved ${formatBytes(bytes.length)} in ${escapeLine(file)}.`, contentsText(contents)]),
  );
}

export async function verify(file: string, options: OutputOptions): Promise<void> {
  const { contents, run, reportCheckedBy } = await withSession(options, ({ runtime }) =>
    runtime.openArchive(file),
  );
  printResult(options, { file, ...contents, reportCheckedBy, run }, () =>
    lines([
      `${paint('green', 'Intact:')} ${escapeLine(file)}`,
      contentsText(contents),
      reportCheckedBy === 'journal'
        ? 'The hash chain holds, each artifact matches it, and the report is what the journal gives.'
        : paint(
            'yellow',
            `The hash chain and the artifacts hold. Reins ${escapeLine(contents.reinsVersion)} wrote the report, so it was only compared with its checksum. To read the journal itself: reins inspect --archive FILE`,
          ),
      paint('dim', 'An archive is not signed. Compare the last hash with one that you trust.'),
    ]),
  );
}
