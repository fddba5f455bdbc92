import { isDeepStrictEqual } from 'node:util';
import type { Invocation } from './report.ts';

export const REPEATS = 5;
const MAX_CYCLE_LENGTH = 4;
export const STEPS_TO_COMPARE = REPEATS * MAX_CYCLE_LENGTH;

function isSameCall(a: Invocation, b: Invocation | undefined): boolean {
  return (
    a.tool === b?.tool &&
    a.state === b.state &&
    isDeepStrictEqual(a.arguments, b.arguments) &&
    isDeepStrictEqual(a.output, b.output)
  );
}

function isSameStep(a: Invocation[] = [], b: Invocation[] = []): boolean {
  return a.length === b.length && a.every((call, index) => isSameCall(call, b[index]));
}

/** Whether `steps` end with one step, or one short cycle, repeated `REPEATS` times with equal results. */
export function isRepeating(steps: Invocation[][]): boolean {
  for (let period = 1; period * REPEATS <= steps.length; period++) {
    let lag = 1;
    while (lag <= period * (REPEATS - 1) && isSameStep(steps.at(-lag), steps.at(-lag - period)))
      lag++;
    if (lag > period * (REPEATS - 1)) return true;
  }
  return false;
}
