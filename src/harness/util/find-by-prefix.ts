import { ReinsError } from './errors.ts';

/** Returns the id that equals `prefix` or, failing that, the only one that starts with it. */
export function findByPrefix(kind: string, ids: Iterable<string>, prefix: string): string {
  const matches = prefix ? [...ids].filter((id) => id.startsWith(prefix)) : [];
  if (matches.includes(prefix)) return prefix;
  const [first, ...others] = matches;
  if (first === undefined)
    throw new ReinsError('not_found', `There is no ${kind} ${JSON.stringify(prefix)}.`);
  if (others.length === 0) return first;
  throw new ReinsError(
    'refused',
    `${JSON.stringify(prefix)} is the start of ${matches.length} ${kind} ids: ${matches.slice(0, 5).join(', ')}.`,
  );
}
