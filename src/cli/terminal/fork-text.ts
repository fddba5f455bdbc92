import { type InvocationState, wasSent } from '../../harness/runtime/entries/runs.ts';
import type { RunReport } from '../../harness/runtime/index.ts';
import {
  describeInvocation,
  escapeLine,
  invocationStateLabels,
} from '../../harness/format/index.ts';
import { lines, paintState, section, shortId, table } from './layout.ts';

/** Where a fork came from, and which of the original's effects stay done. */
export function forkText({ run: { origin }, invocations }: RunReport): string {
  if (!origin) return '';
  const rows = (
    writes: Pick<(typeof origin.laterWrites)[number], 'tool' | 'arguments' | 'state'>[],
  ) =>
    table(
      writes.map((write) => {
        const state = write.state as InvocationState;
        return [paintState(state, invocationStateLabels[state]), describeInvocation(write)];
      }),
    );
  const earlier = invocations.filter(
    (call) => call.inherited && call.effect === 'write' && wasSent(call),
  );
  return lines([
    `Forked from run ${shortId(origin.from)} after step ${origin.step}.`,
    section('Writes in its history, which stay done and are not sent again', rows(earlier)),
    section('Later writes of the original, which stay done too', rows(origin.laterWrites)),
    section(
      'Except in these files, which have been reverted',
      table((origin.reverted ?? []).map(({ path }) => [escapeLine(path)])),
    ),
    earlier.length + origin.laterWrites.length === 0 && 'The original had sent no write.',
  ]);
}
