// The result of a policy replay. All of it is plain JSON.
import type { JsonObject } from '../util/json.ts';

export interface Ruling {
  action: 'allow' | 'ask' | 'deny';
  /** "allowed by rule 2", or the denial's message. */
  why: string;
}

export interface ReplayedCall {
  runId: string;
  invocationId: string;
  at: number;
  tool: string;
  arguments: JsonObject;
  was: Ruling;
  now: Ruling;
  changed: boolean;
}

export interface Replay {
  /** Changed ones first, then the newest. */
  calls: ReplayedCall[];
  /** `allow`, `ask` and `deny` are what the calls would get now. */
  counts: Record<'runs' | 'calls' | 'changed' | Ruling['action'], number>;
  /** Runs that were skipped, because they are damaged or cannot be read. */
  skipped: { runId: string; why: string }[];
}
