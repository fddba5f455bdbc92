import { parseDuration } from '../harness/runtime/entries/config.ts';
import { ReinsError } from '../harness/format/index.ts';

export function milliseconds(text: string, option: string): number {
  const ms = Math.ceil(parseDuration(text));
  if (ms > 0) return ms;
  throw new ReinsError(
    'invalid_input',
    `${option}: "${text}" is no duration such as 90s, 1h30m or 30d`,
  );
}
