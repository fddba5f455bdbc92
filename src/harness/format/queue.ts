import { formatCount } from './units.ts';

/** Why a resumable detached run has not been started. */
export type Hold =
  /** The run `runId` locks the directory or, for `turn`, is older and also waits for it. */
  | { reason: 'folder' | 'turn'; runId: string }
  | { reason: 'concurrency'; limit: number }
  | { reason: 'missing_secret'; names: string[] }
  | { reason: 'fault' | 'other_agent'; message: string };

export interface QueueStatus {
  /** By run id. */
  holds: Record<string, Hold>;
  /** Why the queue cannot be served at the moment. */
  fault?: string;
}

export function describeHold(hold: Hold): string {
  switch (hold.reason) {
    case 'folder':
      return `Waits for its folder, held by run ${hold.runId.slice(0, 8)}.`;
    case 'turn':
      return `Waits for its folder, behind run ${hold.runId.slice(0, 8)}.`;
    case 'concurrency':
      return `Waits for its turn: ${formatCount(hold.limit, 'run')} at a time.`;
    case 'missing_secret':
      return `Waits for a value for ${hold.names.join(', ')}.`;
    case 'other_agent':
      return `Waits for another worker: ${hold.message}.`;
    case 'fault':
      return `Could not start, and will be tried again. ${hold.message}`;
  }
}

export function listAwaitedSecrets(holds: Record<string, Hold>): string[] {
  const names = Object.values(holds).flatMap((hold) => ('names' in hold ? hold.names : []));
  return [...new Set(names)].sort();
}
