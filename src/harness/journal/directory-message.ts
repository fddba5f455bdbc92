import type { UnavailableDirectory } from './records.ts';

export function describeUnavailableDirectory({ path, replaced }: UnavailableDirectory): string {
  return replaced
    ? `The directory ${path} has been replaced by another one, which may lack the run's changes. Restore the original if it does.`
    : `The directory ${path} is missing. Restore it to continue.`;
}
