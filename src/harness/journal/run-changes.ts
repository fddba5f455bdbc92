// The view of a run's combined changes, and of their revert, for front ends.
import type { RunSummary } from './report.ts';

export interface FileChange {
  /** Relative to the working directory, if it is inside it. A directory's path ends in a slash. */
  path: string;
  /** A moved file's original path. */
  from?: string;
  kind: 'new' | 'changed' | 'deleted' | 'moved';
  /** A moved file whose text also changed. */
  edited?: true;
  /** The ids of the writes that changed it. */
  invocationIds: string[];
  /** Why the diff is incomplete. */
  caveat?: string;
  /** The run that reverted it. */
  revertedBy?: string;
  /** The run that `revertedBy` names has been deleted. */
  revertDeleted?: true;
  /** The other files that depend on this one, or that it depends on. They revert together. */
  revertsWith?: string[];
  /** Why it can never be reverted. Only a revert checks whether it has changed since. */
  whyNotRevert?: string;
}

/** The texts before the run's first write and after its last. Null: the file does not exist. Absent: unknown. */
export interface FileDiff {
  before?: string | null;
  after?: string | null;
  /** Why the file could not be read. */
  fault?: string;
}

/** A write that may have changed something, and is not part of the diff. */
export interface UnlistedWrite {
  invocationId: string;
  call: string;
  why: string;
}

export interface RunChanges {
  runId: string;
  /** `diff` is set for the files whose texts were requested. */
  files: (FileChange & { diff?: FileDiff })[];
  unlisted: UnlistedWrite[];
  /** Why no file can currently be reverted. */
  whyNotRevert?: string;
}

export interface Reverted {
  /** The run that holds the revert's writes. There is none if every file was refused. */
  run?: RunSummary;
  reverted: string[];
  refused: { path: string; why: string }[];
}
