// Operations that record an operator's answer, and send no write.
import { type Config, configSchema } from '../config/config.ts';
import { parseValue } from '../config/document.ts';
import { gatherEvidence } from '../execution/preview/evidence.ts';
import { hasCode, ReinsError, ignoreCodes } from '../util/errors.ts';
import { requireSecrets, type StoreScope } from '../execution/environment.ts';
import {
  type JournalCache,
  findRun,
  observeRun,
  withIntactJournal,
  summarizeRun,
  withStoredRun,
  readRunState,
} from '../journal/access.ts';
import { type Answer, answerSchema } from '../journal/answer-schema.ts';
import { draftAnswer, findInvocation } from './draft-answer.ts';
import { assertDirectoriesUnchanged } from '../execution/directories.ts';
import { acquireDriverLock, recoverLostWrites } from '../execution/driver.ts';
import type { RecordFactory, Journal } from '../journal/journal.ts';
import { diffConfigs } from '../config/snapshot.ts';
import { isFinal } from '../journal/status.ts';
import type { RunReport } from '../journal/report.ts';
import type { RunState } from '../journal/state.ts';
import { Secrets } from '../config/secrets.ts';
import { adoptLocalAgent } from '../execution/adopt.ts';
import { getAgentIdentity } from '../execution/local-agents.ts';
import { inspectDamaged, listRuns } from './read.ts';

/** A damaged journal is never written to, so the acknowledgement is stored in `closed.json`. */
async function closeDamaged(
  scope: StoreScope,
  id: string,
  note: string | undefined,
): Promise<RunReport> {
  const { environment, store } = scope;
  const { damage } = await summarizeRun(store, id, environment.clock);
  if (!damage) throw new ReinsError('refused', `Run ${id} is not damaged. To end it, cancel it.`);
  if (damage.closed)
    throw new ReinsError('refused', `${damage.closed.operator} has already closed run ${id}.`);
  const closure = Buffer.from(
    JSON.stringify({ operator: environment.operator, at: environment.clock.now(), note }),
  );
  await withStoredRun(store, id, (stored) => stored.put('closed.json', closure));
  const report = await inspectDamaged(scope, id);
  // The call to a child may be after the damage, so children are found by their `parent`.
  for (const run of await listRuns(scope))
    if (run.parent?.runId === id) await cancelChild(scope, run.id);
  return report;
}

async function cancelChild(scope: StoreScope, id: string): Promise<void> {
  // A crash may have occurred between the child's cancel and that of its own child.
  const cascade = async () =>
    cancelChildren(scope, await readRunState(scope.store, id, scope.environment.clock));
  await recordAnswer(scope, id, { type: 'cancel' })
    .catch((error: unknown) => (hasCode(error, 'refused') ? cascade() : Promise.reject(error)))
    .catch(ignoreCodes('refused', 'not_found', 'damaged'));
}

/** Propagates a cancel to the child runs that the run was waiting for. Idempotent. */
export async function cancelChildren(
  scope: StoreScope,
  { ending, invocations }: RunState,
): Promise<void> {
  for (const { child, code } of ending?.type === 'cancelled' ? invocations.values() : []) {
    if (child && code === 'cancelled') await cancelChild(scope, child.runId);
  }
}

export async function recordAnswer(
  scope: StoreScope,
  runId: string,
  input: Answer,
  journalCache?: JournalCache,
): Promise<RunReport> {
  const { environment, store } = scope;
  // An answer may exceed a document's size limit, so `parseValue` only builds the error.
  const answer = answerSchema.safeParse(input).data ?? parseValue(answerSchema, input, 'answer');
  if (answer.type === 'close') return closeDamaged(scope, await findRun(store, runId), answer.note);
  const record = async (journal: Journal) => {
    const { state } = journal;
    const resources = await environment.createDecisionResources(state.agent, store);
    await recoverLostWrites(scope, journal);
    await journal.append(
      await draftAnswer({ ...resources, journal, state }, answer, environment.operator),
    );
    await journal.commit();
    // The driver may have died just before a cancel, and no later attempt would recover its write.
    if (answer.type === 'cancel') await recoverLostWrites(scope, journal);
    await cancelChildren(scope, state);
    return observeRun(journal);
  };
  return withIntactJournal(store, runId, environment.clock, record, journalCache);
}

/** The connection fields of a model or a server. None of them affects the run's permissions. */
const BINDING_FIELD =
  /^provider\b|^mcp\[\d+\]\.(transport|command|args|cwd|env|envRefs|inheritEnv|endpoint|headers|headerRefs|authEnv|timeout|serverId|version)\b/;

/** Drafts the record that replaces the run's provider and server connections with those of `config`. */
function draftRebinding(config: Config, operator: string): RecordFactory {
  return (state) => {
    const fields = diffConfigs(state.agent.config, config);
    const others = fields.filter((field) => !BINDING_FIELD.test(field));
    if (others.length > 0) {
      throw new ReinsError(
        'refused',
        `A run can take only a corrected provider or server connection, and this config also differs in ${others.slice(0, 10).join(', ')}.`,
      );
    }
    if (isFinal(state.ending?.type)) throw new ReinsError('refused', 'The run has already ended.');
    const bindings = { provider: config.provider, mcp: config.mcp };
    return fields.length > 0 ? { type: 'rebound', operator, fields, bindings } : undefined;
  };
}

export function rebindRun(scope: StoreScope, runId: string, config: Config): Promise<RunReport> {
  const { environment, store } = scope;
  return withIntactJournal(store, runId, environment.clock, async (journal) => {
    const corrected = {
      ...journal.state.agent,
      config: parseValue(configSchema, config, 'config'),
    };
    // On another machine, the same config has different paths for its children's files.
    if (store.shared && getAgentIdentity(corrected) === getAgentIdentity(journal.state.agent))
      return observeRun(journal);
    await environment.validateSource(
      corrected,
      await Secrets.resolve(corrected.config, environment.options.secret),
    );
    await acquireDriverLock(environment, journal);
    await recoverLostWrites(scope, journal);
    await journal.append(draftRebinding(corrected.config, environment.operator));
    await journal.commit();
    return observeRun(journal);
  });
}

export function checkWrite(
  scope: StoreScope,
  runId: string,
  invocationId: string,
  signal: AbortSignal,
): Promise<RunReport> {
  const { environment, store } = scope;
  return withIntactJournal(store, runId, environment.clock, async (journal) => {
    const { state } = journal;
    await recoverLostWrites(scope, journal);
    const invocation = findInvocation(state, invocationId);
    await adoptLocalAgent(scope, state);
    assertDirectoriesUnchanged(state);
    const resources = await environment.createResources(state.agent, store);
    requireSecrets(resources.secrets);
    const context = { ...resources, journal, state, stopping: signal };
    const evidence = await gatherEvidence(context, invocation).finally(() =>
      resources.toolbox.close(),
    );
    const { operator } = environment;
    await journal.append(() => ({ type: 'checked', id: invocation.id, operator, ...evidence }));
    await journal.commit();
    return observeRun(journal);
  });
}
