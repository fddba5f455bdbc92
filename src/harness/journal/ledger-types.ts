// Separate from ledger-entry.ts, so that the renderer can import the type without the harness.
import type { JsonObject } from '../util/json.ts';
import type { Authority } from './records.ts';
import type { InvocationState } from './report.ts';

export interface LedgerEntry {
  runId: string;
  invocationId: string;
  step: number;
  /** When it was sent. For an unsent write: when it was refused or, failing that, requested. */
  at: number;
  agent: string;
  /** Of the config and tools that the run began with. */
  fingerprint: string;
  tool: string;
  /** The write's target, as far as its binding or its arguments identify one. */
  target: string | null;
  /**
   * The absolute directory against which a relative `target` resolves: a file server's root, or else
   * the tool's working directory. Null if the report has no snapshot.
   */
  directory: string | null;
  /** What was or would be sent. */
  arguments: JsonObject;
  /** The model's version, if an operator edited it. */
  originalArguments: JsonObject | null;
  /** It was sent, or may have been. */
  sent: boolean;
  /** What allowed it. Null if nothing has. */
  authority: Authority | null;
  /** Who refused it. A refusal by policy has only its `code`. */
  deniedBy: string | null;
  state: InvocationState;
  code: string | null;
  /** The source of the outcome. Null while there is none, and for a write that was never sent. */
  reportedBy: 'tool' | 'operator' | null;
  /** The operator who reported it. */
  resolvedBy: string | null;
  /** That operator's note, or why the write was refused or has no answer. */
  note: string | null;
  /** Set if the run is damaged. The entry then comes from the records before the damage, and may be out of date. */
  damage?: string;
}
