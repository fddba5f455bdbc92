import type { Reverted, RunChanges } from '../../harness/runtime/index.ts';
import {
  describeDependencies,
  describeFile,
  describeFiles,
  describeKind,
  escapeLine,
} from '../../harness/format/index.ts';
import { diffText } from './diff-text.ts';
import { indent, lines, paint, paragraphs, section, shortId, table } from './layout.ts';
import { type Place, nextCommands } from './next-commands.ts';

function fileText(file: RunChanges['files'][number]): string {
  const { kind, path, diff, revertedBy, whyNotRevert, caveat } = file;
  const warning = whyNotRevert ? `It cannot be reverted. ${whyNotRevert}` : caveat;
  const onlyMoved = kind === 'moved' && !file.edited;
  const notes = lines([
    revertedBy &&
      paint(
        'green',
        `Reverted by run ${shortId(revertedBy)}${file.revertDeleted ? ', which has been deleted' : ''}.`,
      ),
    describeDependencies(file),
    warning && paint('yellow', escapeLine(warning)),
    diff && !onlyMoved && !path.endsWith('/') && diffText({ target: path, ...diff }),
  ]);
  return lines([paint('bold', `${describeKind(file)} ${describeFile(file)}`), indent(notes)]);
}

export function changesText({ files, unlisted }: RunChanges): string {
  const others = unlisted.map(({ invocationId, call, why }) => [
    shortId(invocationId),
    `${call}: ${why}`,
  ]);
  return paragraphs([
    files.map(fileText).join(files.some(({ diff }) => diff) ? '\n\n' : '\n'),
    section('Writes that are not part of this', table(others)),
    files.length > 0 ? describeFiles(files) : 'The run has no changes to show.',
  ]);
}

export function revertedText({ run, reverted, refused }: Reverted, place: Place): string {
  return paragraphs([
    lines([
      ...reverted.map((path) => `${paint('green', 'Reverted')} ${escapeLine(path)}`),
      ...refused.map(
        ({ path, why }) => `${paint('red', 'Not reverted')} ${escapeLine(`${path}: ${why}`)}`,
      ),
    ]),
    run ? `The revert is run ${shortId(run.id)}.` : 'Nothing was written.',
    run && section('Next', nextCommands(run, place)),
  ]);
}
