// The net effect of a run's writes, per file. It reads the journal's state and never a file.
import { findToolFileServer } from '../../config/tool-entry.ts';
import path from 'node:path';
import { z } from 'zod';
import { toComparablePath } from '../../util/paths.ts';
import type { Invocation } from '../../journal/report.ts';
import type { RunState } from '../../journal/state.ts';
import { describeInvocation } from '../../format/invocation.ts';
import {
  ABSENT,
  type Change,
  type Version,
  getVersion,
  isKnownVersion,
  isSameVersion,
} from '../../journal/change.ts';
import { type FileServer, normalizeServerPath } from '../../config/file-servers.ts';
import type { UnlistedWrite } from '../../journal/run-changes.ts';

/** One path, from before the run's first write to it until after its last. */
export interface Lineage {
  path: string;
  /** Absent for a target that is not a file. */
  server?: FileServer;
  before: Version;
  after: Version;
  error?: string;
  /** The original path of the file that is now at this path. */
  origin?: Lineage;
  /** That file has been written to, not only moved. */
  rewritten?: boolean;
  /** A write's `before` differs from the previous write's `after`, or one of the two is unknown. */
  gap?: 'edited' | 'unseen';
  writes: string[];
  /** The 1-based index, among the run's writes, of the last write to this path. */
  last: number;
}

/** The effect of one write on one path. */
export interface Transition {
  lineage: Lineage;
  /** The path as an argument for the server. */
  input: string;
  before: Version;
  after: Version;
  hasBinaryCopy?: boolean;
}

/** A successful write through a known file server. */
export interface FileWrite {
  invocationId: string;
  server: FileServer;
  sentAt: number;
  /** The file that was written or deleted, or the source of a move. */
  target: Transition;
  destination?: Transition;
  /** The octal mode of a deleted file. */
  mode?: string;
  /** Paths, the deepest first. */
  createdDirectories: string[];
  /** Octal modes by path. */
  removedDirectories: Map<string, string>;
}

export interface CombinedFile {
  at: Lineage;
  /** A moved file's original path. */
  from?: Lineage;
}

export interface Combined {
  files: CombinedFile[];
  unlisted: UnlistedWrite[];
  writes: number;
  /** In the order in which they were sent. */
  fileWrites: FileWrite[];
}

const workspaceOutputSchema = z
  .object({
    mode: z.string(),
    madeFolder: z.string(),
    removedDirectories: z.record(z.string(), z.string()),
  })
  .partial()
  .catch({});

export const isAbsentVersion = ({ digest }: Version) => digest === null;

/** Lists the parent directories of `file`, the deepest first. */
export function listAncestors(file: string): string[] {
  const parent = path.dirname(file);
  return parent === file ? [] : [parent, ...listAncestors(parent)];
}

function getUnlistedReason({
  state,
  code,
  sentAt,
  changes,
  child,
}: Invocation): string | undefined {
  if (child) return 'Another agent did this, and its run has the changes.';
  if (state === 'unknown') return 'It is not known whether it happened.';
  if (state === 'pending' && sentAt !== undefined) return 'It was sent, and has no outcome yet.';
  if (code === 'tool_error' && !changes?.some(({ refused }) => refused))
    return 'The tool replied with an error, which does not prove that it changed nothing.';
  return state === 'succeeded' && !changes ? 'Its tool does not show what it changes.' : undefined;
}

function extendLineage({ lineage, before, after }: Transition): void {
  // A file that was restored to its initial version has lost nothing.
  const wasRestored = isKnownVersion(before) && isSameVersion(before, lineage.before);
  if (!isSameVersion(before, lineage.after) && !wasRestored)
    lineage.gap ??= isKnownVersion(before) && isKnownVersion(lineage.after) ? 'edited' : 'unseen';
  lineage.after = after;
}

function trackOrigin(source: Lineage, destination: Lineage | undefined): void {
  if (destination) {
    const { origin, rewritten, gap, writes } = source;
    Object.assign(destination, { origin, rewritten, gap: destination.gap ?? gap });
    destination.writes = [...new Set([...writes, ...destination.writes])];
  } else source.rewritten = true;
  if (isAbsentVersion(source.after)) source.origin = undefined;
}

/** Another file with the same content is a change, since its mode may differ. */
function isUnchanged(lineage: Lineage): boolean {
  const { before, after, origin, rewritten } = lineage;
  if (isAbsentVersion(before)) return isAbsentVersion(after);
  return origin === lineage && (isKnownVersion(before) ? isSameVersion(before, after) : !rewritten);
}

function listChangedFiles(lineages: Lineage[]): CombinedFile[] {
  const files = lineages
    .filter((lineage) => !isUnchanged(lineage))
    .map((at) => {
      const isMoved = isAbsentVersion(at.before) && at.origin && isAbsentVersion(at.origin.after);
      return { at, from: isMoved ? at.origin : undefined };
    });
  const sources = new Set(files.map(({ from }) => from));
  return files.filter(({ at }) => !sources.has(at));
}

/** The result of a move that succeeded is certain, even if the preview expected a refusal. */
function getResultVersions(changes: Change[]): Version[] {
  const [source, destination] = changes;
  if (source && destination) return [ABSENT, getVersion(source, 'before')];
  return changes.map((change) => (change.refused ? {} : getVersion(change, 'after')));
}

/** Reads the modes and directories that the workspace server reports, or falls back on the preview. */
function getMetadata(
  { output, changes }: Invocation,
  server: FileServer,
  workingDir: string,
  createdPath: string,
): Pick<FileWrite, 'mode' | 'createdDirectories' | 'removedDirectories'> {
  const {
    mode = changes?.[0]?.beforeMode?.toString(8).padStart(3, '0'),
    madeFolder,
    removedDirectories = {},
  } = workspaceOutputSchema.parse(server.kind === 'workspace' ? output : {});
  const ancestors = madeFolder ? listAncestors(createdPath) : [];
  const depth = madeFolder
    ? ancestors.indexOf(normalizeServerPath(server, workingDir, madeFolder)) + 1
    : 0;
  return {
    mode,
    createdDirectories: ancestors.slice(0, depth),
    removedDirectories: new Map(
      Object.entries(removedDirectories).map(([name, directoryMode]) => [
        normalizeServerPath(server, workingDir, name),
        directoryMode,
      ]),
    ),
  };
}

/** A fork's inherited writes belong to its original. */
export function combineWrites({ invocations, tools, manifest, agent }: RunState): Combined {
  const { config, workingDir } = agent;
  const lineages = new Map<string, Lineage>();
  const combined: Combined = { files: [], unlisted: [], writes: 0, fileWrites: [] };
  for (const call of invocations.values()) {
    if (call.inherited || call.effect !== 'write') continue;
    const { id, changes, sentAt = 0 } = call;
    const reason = getUnlistedReason(call);
    if (reason)
      combined.unlisted.push({ invocationId: id, call: describeInvocation(call), why: reason });
    if (call.state !== 'succeeded' || !changes) continue;

    const last = ++combined.writes;
    const tool = tools.get(call.tool) ?? manifest.snapshot.tools.find((t) => t.name === call.tool);
    const server = tool && findToolFileServer(config, tool);
    const results = getResultVersions(changes);
    const [target, destination] = changes.map((change, index): Transition => {
      const { target: name, resolvedPath, fault, hasBinaryCopy } = change;
      const file = server ? (resolvedPath ?? normalizeServerPath(server, workingDir, name)) : name;
      const key = server ? toComparablePath(file) : `${tool?.server?.binding}\0${file}`;
      const before = getVersion(change, 'before');
      let lineage = lineages.get(key);
      if (!lineage) {
        lineage = { path: file, before, after: before, error: fault, writes: [], last };
        if (!isAbsentVersion(before)) lineage.origin = lineage;
        lineages.set(key, lineage);
      }
      Object.assign(lineage, { server, last }).writes.push(id);
      const input = resolvedPath ? path.resolve(workingDir, resolvedPath) : name;
      return { lineage, input, before, after: results[index] ?? {}, hasBinaryCopy };
    });
    if (!target) continue;
    extendLineage(target);
    if (destination) extendLineage(destination);
    trackOrigin(target.lineage, destination?.lineage);
    if (!server) continue;
    const metadata = getMetadata(call, server, workingDir, (destination ?? target).lineage.path);
    combined.fileWrites.push({
      invocationId: id,
      server,
      sentAt,
      target,
      destination,
      ...metadata,
    });
  }
  return { ...combined, files: listChangedFiles([...lineages.values()]) };
}
