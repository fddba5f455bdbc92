import { findToolFileServer } from '../../config/tool-entry.ts';
import { resolve } from 'node:path';
import { getErrorMessage } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';
import { toComparablePath } from '../../util/paths.ts';
import type { Invocation } from '../../journal/report.ts';
import { type RunState, isOpen } from '../../journal/state.ts';
import { WRITE_OPTIONS_KEY, type WriteOptions } from '../../tools/workspace/rules.ts';
import { type PredictionContext, type Target, listTargets } from './binding.ts';
import { type Change, getVersion, isKnownVersion } from '../../journal/change.ts';
import {
  FIXED_FILESYSTEM_VERSION,
  type FileServer,
  mayBeOutdated,
  normalizeServerPath,
  getUnrestorableReason,
  getUndeletableReason,
} from '../../config/file-servers.ts';
import { storeContent, readContentText, type ReadContext } from './read-target.ts';
import {
  type TargetState,
  getStateHash,
  isAbsent,
  isPresent,
  maskState,
  readTargetState,
} from './target-state.ts';

export interface Preview {
  changes: Change[];
  /** The `_meta` to send with the call. */
  meta?: JsonObject;
}

/** A batch of n calls compares each path n times. */
const pathKeys = new WeakMap<Change, string | undefined>();

/** Returns a key that is equal for every path of one file, or undefined for any other target. */
function getPathKey({ agent, tools }: RunState, { tool: name }: Invocation, change: Change) {
  if (!pathKeys.has(change)) {
    const tool = tools.get(name);
    const server = tool && findToolFileServer(agent.config, tool);
    const path =
      server &&
      (change.resolvedPath ?? normalizeServerPath(server, agent.workingDir, change.target));
    pathKeys.set(change, path && toComparablePath(path));
  }
  return pathKeys.get(change);
}

/** Returns the state that the open calls before `invocation` leave at the target of `change`, if known. */
async function predictEarlierCalls(
  { state, journal }: ReadContext,
  invocation: Invocation,
  change: Change,
): Promise<TargetState | undefined> {
  const getBinding = ({ tool }: Invocation) => state.tools.get(tool)?.server?.binding;
  const key = getPathKey(state, invocation, change);
  const index = state.calls.findIndex((call) => call.invocation === invocation);
  for (const { invocation: earlier } of state.calls.slice(0, index).filter(isOpen).reverse()) {
    for (const other of earlier.changes?.toReversed() ?? []) {
      const otherKey = getPathKey(state, earlier, other);
      // A removed file can be replaced by a directory.
      if (other.after === null && otherKey && key?.startsWith(`${otherKey}/`))
        return { text: null };
      const isSameTarget = key
        ? key === otherKey
        : other.target === change.target && getBinding(earlier) === getBinding(invocation);
      if (!isSameTarget || other.refused) continue;
      const after = getVersion(other, 'after');
      if (!isKnownVersion(after)) return undefined;
      const text = await readContentText(journal, after.content);
      const error = 'An earlier call of this batch puts a file here that cannot be shown.';
      return { text, digest: after.digest, ...(text === undefined && { error }) };
    }
  }
  return undefined;
}

/** Reads the target, and applies the earlier calls of the batch to it. */
async function readStateAfterEarlierCalls(
  context: ReadContext,
  invocation: Invocation,
  target: Target,
): Promise<{ state: TargetState; resolvedPath?: string }> {
  const { name, server } = target;
  const predicted = await predictEarlierCalls(context, invocation, { target: name });
  if (predicted) return { state: predicted };
  const state = await readTargetState(context, target);
  const resolvedPath = state.path;
  if (
    !server ||
    !resolvedPath ||
    resolvedPath === normalizeServerPath(server, context.state.agent.workingDir, name)
  )
    return { state };
  const alias = { target: name, resolvedPath };
  return { state: (await predictEarlierCalls(context, invocation, alias)) ?? state, resolvedPath };
}

/** A refused write leaves every target unchanged. */
function predictOutcome(targets: Target[], before: TargetState[], context: PredictionContext) {
  try {
    return { after: targets.map((target) => target.predict(before, context)) };
  } catch (error) {
    return { after: before, refusal: `The server should refuse this. ${getErrorMessage(error)}` };
  }
}

/** Lists the warnings for a file write that its diff does not show. */
function listWarnings(
  { secrets }: ReadContext,
  server: FileServer,
  [source = {}, destination]: TargetState[],
  context: PredictionContext,
): string[] {
  const getLossReason = (state: TargetState, use?: 'moved') =>
    state.binaryCopy
      ? undefined
      : getUnrestorableReason(server, state.text && secrets.mask(state.text), use);
  const outdated = `Before version ${FIXED_FILESYSTEM_VERSION}, this server`;
  const warnings: string[] = [];
  let lossReason: string | undefined;
  if (destination) {
    lossReason = getLossReason(source, 'moved');
    if (context.mayBeOutdated && !isAbsent(destination)) {
      const subject = isPresent(destination)
        ? 'The destination exists'
        : 'The destination may exist';
      warnings.push(`${subject}. ${outdated} overwrites it. Later versions refuse the move.`);
      lossReason ??= getLossReason(destination);
    }
  } else {
    lossReason = isAbsent(source) ? getUndeletableReason(server) : getLossReason(source);
    const mode = source.file?.mode ?? 0o644;
    const isExecutableOrPrivate = (mode & 0o111) !== 0 || (mode & 0o004) === 0;
    if (context.mayBeOutdated && isExecutableOrPrivate)
      warnings.push(`${outdated} may reset the file's mode, which is ${mode.toString(8)}.`);
  }
  return lossReason ? [...warnings, `This cannot be undone from Reins. ${lossReason}`] : warnings;
}

/** Masks both states, and stores the content that `shown` has not stored already. */
async function recordStates(
  { journal, secrets }: ReadContext,
  before: TargetState,
  after: TargetState,
  shown: Change | undefined,
): Promise<Omit<Change, 'target'>> {
  const old = await maskState(secrets, before);
  const next = await maskState(secrets, { isDenied: before.isDenied, ...after });
  const copy = before.binaryCopy;
  if (copy) await journal.putArtifact(copy);
  return {
    before: await storeContent(journal, old.text, shown?.before),
    after: await storeContent(journal, next.text, shown?.after),
    beforeDigest: old.digest,
    afterDigest: next.digest,
    beforeMode: before.file?.mode,
    fault: before.error,
    ...(copy && { hasBinaryCopy: true }),
  };
}

/** The write's changes if it ran now, after the earlier calls of its batch. Undefined without targets. */
export async function previewWrite(
  context: ReadContext,
  invocation: Invocation,
): Promise<Preview | undefined> {
  const { agent, manifest, tools } = context.state;
  const tool = tools.get(invocation.tool);
  const targets =
    tool?.effect === 'write' ? listTargets(agent.config, tool, invocation.arguments) : [];
  if (targets.length === 0) return undefined;
  const server = targets[0]?.server;
  const prediction = {
    isRevert: manifest.reverts !== undefined,
    mayBeOutdated: server !== undefined && (await mayBeOutdated(server, agent.workingDir)),
  };
  const observed = await Array.fromAsync(targets, (target) =>
    readStateAfterEarlierCalls(context, invocation, target),
  );
  const before = observed.map(({ state }) => state);
  const { after, refusal } = predictOutcome(targets, before, prediction);
  const hasEffect = after[0] !== before[0];
  const warnings = [
    ...observed.flatMap(({ resolvedPath }, index) =>
      resolvedPath
        ? `${targets[index]?.name} resolves to ${resolve(agent.workingDir, resolvedPath)}.`
        : [],
    ),
    ...(server && hasEffect ? listWarnings(context, server, before, prediction) : []),
  ];
  const warning = context.secrets.mask(refusal ?? warnings.join(' '));
  // A move loses no content, so it needs no copy.
  const needsCopy = hasEffect && targets.length === 1;
  const changes = await Promise.all(
    targets.map(async ({ name }, index) => {
      const state = { ...before[index], ...(!needsCopy && { binaryCopy: undefined }) };
      return {
        target: name,
        resolvedPath: context.secrets.maskAll(observed[index]?.resolvedPath),
        ...(await recordStates(context, state, after[index] ?? {}, invocation.changes?.[index])),
        ...(refusal && { refused: true as const }),
        ...(warning && index === 0 && { warning }),
      };
    }),
  );
  if (server?.kind !== 'workspace') return { changes };
  const [first = {}] = before;
  const options: WriteOptions = {
    isRevert: prediction.isRevert,
    expectedVersion: first.file?.version ?? getStateHash(first),
  };
  return { changes, meta: { [WRITE_OPTIONS_KEY]: options } };
}

/** Without a recorded digest, only a text whose hash is that of the bytes counts as unchanged. */
function getExactDigest(change: Change): string | null | undefined {
  const { content, digest } = getVersion(change, 'before');
  return digest === undefined ? content?.sha256 : digest;
}

/** Whether any target differs from what the operator was shown. */
export function hasLapsed(shown: Change[] | undefined, current: Change[] | undefined): boolean {
  if (!shown || !current) return false;
  return current.some((change, index) => {
    const other = shown[index];
    return change.target !== other?.target || getExactDigest(change) !== getExactDigest(other);
  });
}
