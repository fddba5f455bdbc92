import type { Finding } from '../journal/change.ts';
import { escapeLine } from './escape.ts';

const FINDING_LABELS: Record<Finding['holds'], string> = {
  old: 'is as it was before the write',
  intended: 'is as the write would leave it',
  unchanged: 'is as intended, but was so before the write too',
  neither: 'is neither as it was nor as the write would leave it',
  unreadable: 'could not be read',
};

/** "notes.txt is as the write would leave it." */
export function describeFinding({ target, holds, fault }: Finding): string {
  return escapeLine(`${target} ${FINDING_LABELS[holds]}${fault ? `: ${fault}` : '.'}`);
}
