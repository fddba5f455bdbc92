// Re-evaluates recorded calls at the gate under another config. Nothing is started or recorded.
import type { Config } from '../config/config.ts';
import type { AgentSource } from '../config/snapshot.ts';
import { ReinsError } from '../util/errors.ts';
import type { StoreScope } from '../execution/environment.ts';
import { withStoreErrors, withStoredRun, readRunState } from '../journal/access.ts';
import type { Manifest } from '../journal/records.ts';
import type { Invocation } from '../journal/report.ts';
import type { RunState } from '../journal/state.ts';
import type { Store } from '../stores/store.ts';
import { describeAskedBy, describeAuthority } from '../format/invocation.ts';
import type { Gate, Verdict } from '../policy/gate.ts';
import type { Replay, ReplayedCall, Ruling } from '../journal/replay-result.ts';

export interface ReplayScope {
  /** The runs to replay. Default: those of an agent with the same name or config file. */
  among?: 'all' | string[];
  signal?: AbortSignal;
}

function toRuling(verdict: Verdict): Ruling {
  switch (verdict.action) {
    case 'allow':
      return { action: 'allow', why: describeAuthority(verdict.authority) };
    case 'ask':
      return { action: 'ask', why: describeAskedBy(verdict.askedBy) };
    case 'deny':
      return { action: 'deny', why: verdict.message };
  }
}

/** The policy's recorded ruling, whatever an operator or a grant then answered. Undefined if none. */
function getRecordedRuling({
  state,
  code,
  output,
  askedBy,
  authority,
}: Invocation): Ruling | undefined {
  if (code === 'hook_denied') return undefined;
  if (state === 'rejected' && code !== 'operator_denied')
    return { action: 'deny', why: typeof output === 'string' ? output : '' };
  if (askedBy) return toRuling({ action: 'ask', askedBy });
  if (authority?.by === 'grant') return { action: 'ask', why: 'asked, and a grant answered' };
  return authority && toRuling({ action: 'allow', authority });
}

/** No policy removes the approval request for a repeated write, or a hook's. */
async function getCurrentRuling(
  gate: Gate,
  config: Config,
  state: RunState,
  { tool, effect, originalArguments, arguments: args, askedBy }: Invocation,
): Promise<Ruling> {
  const server = config.mcp.find(({ tools }) => tools.some(({ name }) => name === tool));
  const verdict = await gate.decide({
    tool,
    effect: server?.tools.find(({ name }) => name === tool)?.effect ?? effect,
    binding: (server ?? state.tools.get(tool)?.server)?.binding,
    arguments: originalArguments ? [originalArguments, args] : [args],
    repeats: askedBy?.by === 'repeat' ? askedBy.of : undefined,
  });
  return toRuling(
    verdict.action === 'allow' && askedBy?.by === 'hook' ? { action: 'ask', askedBy } : verdict,
  );
}

async function replayRun({ environment, store }: StoreScope, config: Config, runId: string) {
  const state = await readRunState(store, runId, environment.clock);
  // Paths resolve as they did in the run: from its working directory, or from one of its servers'.
  const mcp = [...config.mcp, ...state.agent.config.mcp];
  const gate = environment.createGate({ ...state.agent, config: { ...config, mcp } }, store);
  const calls: ReplayedCall[] = [];
  for (const call of state.invocations.values()) {
    const was = !call.inherited && getRecordedRuling(call);
    if (!was) continue;
    const now = await getCurrentRuling(gate, config, state, call);
    calls.push({
      runId,
      invocationId: call.id,
      at: call.askedAt ?? call.sentAt ?? call.endedAt ?? state.updatedAt,
      tool: call.tool,
      arguments: call.arguments,
      was,
      now,
      changed: was.action !== now.action,
    });
  }
  return calls;
}

/** Reads only `run.json`. True if it cannot be parsed, so that the damage is reported. */
function mayBelongTo(agent: Pick<AgentSource, 'config' | 'configPath'>, store: Store, id: string) {
  return withStoredRun(store, id, async (stored) => {
    const { snapshot } = JSON.parse(String(await stored.get('run.json'))) as Manifest;
    return (
      snapshot.config.profile.name === agent.config.profile.name ||
      (agent.configPath !== undefined && snapshot.configPath === agent.configPath)
    );
  }).catch(() => true);
}

export async function replayPolicy(
  scope: StoreScope,
  agent: Pick<AgentSource, 'config' | 'configPath'>,
  { among, signal }: ReplayScope,
): Promise<Replay> {
  const { store } = scope;
  const runs: ReplayedCall[][] = [];
  const skipped: Replay['skipped'] = [];
  const runIds = Array.isArray(among) ? among : await withStoreErrors('list', () => store.ids());
  for (const runId of runIds) {
    signal?.throwIfAborted();
    if (!among && !(await mayBelongTo(agent, store, runId))) continue;
    try {
      runs.push(await replayRun(scope, agent.config, runId));
    } catch (error) {
      if (!(error instanceof ReinsError)) throw error;
      if (error.code !== 'not_found') skipped.push({ runId, why: error.message });
    }
  }
  const calls = runs.flat().sort((a, b) => Number(b.changed) - Number(a.changed) || b.at - a.at);
  const counts = { runs: runs.length, calls: calls.length, changed: 0, allow: 0, ask: 0, deny: 0 };
  for (const { now, changed } of calls) {
    counts[now.action]++;
    if (changed) counts.changed++;
  }
  return { calls, counts, skipped };
}
