import type { RunSummary } from '../../harness/service/index.ts';

export const isLive = (run: RunSummary) => run.state === 'running' && !run.interrupted;

/** Nothing can make it go on. */
export const isFinal = ({ state }: RunSummary) => state === 'succeeded' || state === 'cancelled';

/** A failed run has ended too, though it can be resumed. */
export const hasEnded = (run: RunSummary) => isFinal(run) || run.state === 'failed';
