// A write's changes to its targets, as the journal stores them.
import type { Json } from '../util/json.ts';

/** A text, with secrets masked. Without `text`, it is the file `artifacts/<sha256>`. */
export interface Content {
  sha256: string;
  bytes: number;
  text?: string;
}

/** Null means that the target does not exist. An absent side is unknown. */
export interface Change {
  target: string;
  before?: Content | null;
  after?: Content | null;
  /** Identifies the exact bytes, also where the text is masked, lossy or unknown. Null means absent. */
  beforeDigest?: string | null;
  afterDigest?: string | null;
  /** The previous content is not text, and is stored as `artifacts/<beforeDigest>`. */
  hasBinaryCopy?: true;
  /** The permission bits of a local file before the write. */
  beforeMode?: number;
  /** The file that `target` resolves to, if a link or the server makes that another path. */
  resolvedPath?: string;
  /** Why the target could not be read. */
  fault?: string;
  /** The write is expected to be refused, and to leave its targets unchanged. */
  refused?: true;
  /** For the approver: why the write will be refused, or cannot be undone. */
  warning?: string;
}

/** A change with its texts loaded. */
export interface ChangeText {
  invocationId: string;
  target: string;
  before?: string | null;
  after?: string | null;
  fault?: string;
  warning?: string;
}

export interface Finding {
  target: string;
  /** The target's state when it was checked. `unchanged` is a write that would have changed nothing. */
  holds: 'old' | 'intended' | 'unchanged' | 'neither' | 'unreadable';
  fault?: string;
}

/** The result of a check. It informs the operator and never resolves the write. */
export interface Evidence {
  findings: Finding[];
  /** The reply of the bound `check` tool. */
  reply?: { tool: string; state: 'succeeded' | 'failed'; output: Json };
}

/** One side of a change. Records written before 0.3.0 have no digest. */
export interface Version {
  content?: Content | null;
  digest?: string | null;
}

export const ABSENT: Version = { content: null, digest: null };

export function getVersion(change: Change, side: 'before' | 'after'): Version {
  const content = change[side];
  return content === null ? ABSENT : { content, digest: change[`${side}Digest`] };
}

/** Compares bytes if both versions have a digest, and otherwise texts. */
export function isSameVersion(a: Version, b: Version): boolean {
  return a.digest === undefined || b.digest === undefined
    ? isSameContent(a.content, b.content)
    : a.digest === b.digest;
}

export const isKnownVersion = ({ content, digest }: Version) =>
  content !== undefined || digest !== undefined;

export const isSameContent = (a: Content | null | undefined, b: Content | null | undefined) =>
  a && b ? a.sha256 === b.sha256 : a === b;
