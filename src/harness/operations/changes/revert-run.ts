// A revert is a separate run with no model. Its first records hold the calls, their preconditions
// and the operator's approval. It is then driven like any other run.
import { configSchema } from '../../config/config.ts';
import { type RunEvent, eventSchema } from '../../config/event.ts';
import type { AgentSource } from '../../config/snapshot.ts';
import { computeSha256 } from '../../util/json.ts';
import type { JournalRecord, RecordBody } from '../../journal/records.ts';
import type { RunState } from '../../journal/state.ts';
import { getPolicyToolName } from '../../config/file-servers.ts';
import type { UndoCall, UndoStep } from './undo.ts';

const GOAL_CHARACTERS = 200;

/** A run's reverts are numbered from 1, so they need no index, and two cannot start concurrently. */
export function buildRevertEvent(
  { manifest, origin }: Pick<RunState, 'manifest' | 'origin'>,
  number: number,
): RunEvent {
  const goal = (origin?.message ?? manifest.event.goal).slice(0, GOAL_CHARACTERS).toWellFormed();
  return eventSchema.parse({
    goal: `Revert: ${goal}`,
    source: 'revert',
    externalId: `${manifest.id}/${number}`,
  });
}

const getStepToolName = ({ server, remoteName }: UndoStep) => getPolicyToolName(server, remoteName);

/**
 * Uses the run's servers, rules and roots, and adds the undo tools even if the model lacked them.
 * `apiKeyEnv` is included only so that it is masked.
 */
export function buildRevertAgent(
  { config: { profile, policy }, workingDir, configPath, ancestors }: AgentSource,
  steps: UndoStep[],
  apiKeyEnv: string | undefined,
): AgentSource {
  const byServer = Map.groupBy(steps, ({ server }) => server.config);
  const mcp = [...byServer].map(([server, serverSteps]) => ({
    ...server,
    discover: false,
    tools: [
      ...server.tools.filter(({ effect }) => effect === 'read'),
      ...new Map(
        serverSteps.map((step) => [
          step.remoteName,
          { name: getStepToolName(step), remoteName: step.remoteName, effect: 'write' },
        ]),
      ).values(),
    ],
  }));
  const listed = policy.allowedTools;
  const config = configSchema.parse({
    schemaVersion: 1,
    profile: { name: profile.name },
    provider: { mode: 'fixture', apiKeyEnv, script: [{}, { text: 'No write is left to send.' }] },
    policy: {
      ...policy,
      mode: 'ask',
      allowedTools: listed.length > 0 ? [...listed, ...steps.map(getStepToolName)] : [],
    },
    budgets: { maxToolCalls: steps.length },
    mcp,
  });
  return { config, workingDir, configPath, ancestors };
}

/** Each call's `callId` is `revert_<group>_<step>`, which is how the loop finds its group. */
export function buildRevertRecords(
  runId: string,
  groups: UndoCall[][],
  operator: string,
  at: number,
): JournalRecord[] {
  const calls = groups
    .flatMap((group, groupIndex) =>
      group.map((call, stepIndex) => ({
        ...call,
        callId: `revert_${groupIndex + 1}_${stepIndex + 1}`,
      })),
    )
    .map((call, index) => ({ ...call, id: computeSha256(`${runId} ${index}`).slice(0, 16) }));
  const bodies: RecordBody[] = [
    {
      type: 'model_replied',
      parts: calls.map(({ id, callId, tool, arguments: args }) => ({
        type: 'call',
        id,
        callId,
        tool,
        arguments: args,
      })),
      usage: { inputTokens: 0, outputTokens: 0, costUsd: 0 },
      bytes: 0,
    },
    ...calls.flatMap(({ id, changes }): RecordBody[] => [
      { type: 'approval_requested', id, askedBy: { by: 'mode' }, changes },
      { type: 'approved', id, operator },
    ]),
  ];
  return bodies.map((body) => ({ seq: 0, at, ...body }));
}
