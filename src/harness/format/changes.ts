import type { FileChange } from '../journal/run-changes.ts';
import { formatCount } from './units.ts';
import { escapeLine } from './escape.ts';

const fileKindLabels: Record<FileChange['kind'], string> = {
  new: 'New',
  changed: 'Changed',
  deleted: 'Deleted',
  moved: 'Moved',
};

export const describeKind = ({ kind, edited }: FileChange) =>
  edited ? 'Moved and changed' : fileKindLabels[kind];

export const describeFile = ({ from, path }: FileChange) =>
  escapeLine(from === undefined ? path : `${from} → ${path}`);

const MAX_NAMED_DEPENDENCIES = 5;

/** Such as "Reverts only together with f.bak." */
export function describeDependencies({ revertsWith, revertedBy, whyNotRevert }: FileChange) {
  if (!revertsWith || revertedBy || whyNotRevert) return undefined;
  const names = revertsWith.slice(0, MAX_NAMED_DEPENDENCIES).join(', ');
  const suffix = revertsWith.length > MAX_NAMED_DEPENDENCIES ? ' and others' : '';
  return escapeLine(`Reverts only together with ${names}${suffix}.`);
}

/** Such as "5 files: 1 new, 4 changed · 2 reverted". */
export function describeFiles(files: FileChange[]): string {
  const counts = Object.keys(fileKindLabels).flatMap((kind) => {
    const { length } = files.filter((file) => file.kind === kind);
    return length > 0 ? `${length} ${kind}` : [];
  });
  const reverted = files.filter(({ revertedBy }) => revertedBy).length;
  const total = `${formatCount(files.length, 'file')}: ${counts.join(', ')}`;
  return reverted > 0 ? `${total} · ${reverted} reverted` : total;
}
