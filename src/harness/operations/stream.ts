import { EventEmitter, on } from 'node:events';
import type { RunReport, RunUpdate } from '../journal/report.ts';

export type StreamItem = RunUpdate | { type: 'report'; report: RunReport };

/** Yields an attempt's updates and then its report. Exiting the loop early cancels the run. */
export async function* streamUpdates(
  start: (context: {
    onUpdate: (update: RunUpdate) => void;
    signal: AbortSignal;
  }) => Promise<RunReport>,
  signal: AbortSignal | undefined,
): AsyncGenerator<StreamItem, void> {
  const controller = new AbortController();
  const source = new EventEmitter();
  const updates = on(source, 'update', { close: ['end'] }) as AsyncIterable<[RunUpdate]>;
  const report = start({
    onUpdate: (update) => source.emit('update', update),
    signal: AbortSignal.any([controller.signal, ...(signal ? [signal] : [])]),
  });
  const end = () => source.emit('end');
  const finished = report.then(end, end);
  try {
    for await (const [update] of updates) yield update;
    yield { type: 'report', report: await report };
  } finally {
    controller.abort();
    await finished;
  }
}
