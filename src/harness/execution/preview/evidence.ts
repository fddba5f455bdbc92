import { ReinsError, getErrorMessage } from '../../util/errors.ts';
import { toText } from '../../util/json.ts';
import type { Invocation } from '../../journal/report.ts';
import { type TargetRead, getCheckRead, listTargets } from './binding.ts';
import {
  type Change,
  type Evidence,
  type Finding,
  type Version,
  getVersion,
  isKnownVersion,
  isSameVersion,
} from '../../journal/change.ts';
import { type ReadContext, authorizeRead, sendRead } from './read-target.ts';
import { getStateVersion, readTargetState } from './target-state.ts';

const MAX_REPLY_CHARACTERS = 16_000;

/** Returns the unmasked reply. Rejects if the gate denies the read or no reply arrives. */
async function runCheckRead(context: ReadContext, read: TargetRead) {
  const verdict = await authorizeRead(context, read);
  if (verdict.action === 'deny') throw new Error(verdict.message);
  return sendRead(context, read);
}

function classifyVersion(current: Version, change: Change | undefined): Finding['holds'] {
  if (!isKnownVersion(current)) return 'unreadable';
  const [isOld, isIntended] = (['before', 'after'] as const).map((side) => {
    const recorded = change ? getVersion(change, side) : {};
    return isKnownVersion(recorded) && isSameVersion(current, recorded);
  });
  if (isIntended) return isOld ? 'unchanged' : 'intended';
  return isOld ? 'old' : 'neither';
}

/** Reads the targets that an unknown write would have changed. */
export async function gatherEvidence(
  context: ReadContext,
  invocation: Invocation,
): Promise<Evidence> {
  if (invocation.state !== 'unknown')
    throw new ReinsError('refused', `Invocation ${invocation.id} is not an unknown write.`);
  const { config } = context.state.agent;
  const tool = context.state.tools.get(invocation.tool);
  const targets = tool ? listTargets(config, tool, invocation.arguments) : [];
  const check = tool && getCheckRead(config, tool, invocation.arguments);
  if (targets.length === 0 && !check) {
    throw new ReinsError(
      'refused',
      `${invocation.tool} has no "preview" or "check" in its config, so there is nothing to look with.`,
    );
  }
  const findings: Finding[] = [];
  for (const [index, target] of targets.entries()) {
    const state = await readTargetState(context, target);
    const current = await getStateVersion(context.secrets, state);
    const holds = classifyVersion(current, invocation.changes?.[index]);
    const fault = holds === 'unreadable' ? state.error : undefined;
    findings.push({ target: target.name, holds, fault });
  }
  if (!check) return { findings };
  const { state, output: unmasked } = await runCheckRead(context, check).catch(
    (error: unknown) => ({ state: 'failed' as const, output: getErrorMessage(error) }),
  );
  const output = context.secrets.maskAll(unmasked);
  const text = toText(output);
  const shown =
    text.length > MAX_REPLY_CHARACTERS ? `${text.slice(0, MAX_REPLY_CHARACTERS)}…` : output;
  return { findings, reply: { tool: check.tool, state, output: shown } };
}
