import { parseValue } from '../config/document.ts';
import { findByPrefix } from '../util/find-by-prefix.ts';
import { ReinsError } from '../util/errors.ts';
import type { RuntimeEnvironment, StoreScope } from '../execution/environment.ts';
import { getValueAt } from '../util/json.ts';
import {
  type Grant,
  type GrantTerms,
  filterApplicableGrants,
  grantTermsSchema,
  requireGrantBook,
  computeToolDigest,
} from '../policy/grants.ts';
import { listAlternativeArguments, describeArguments } from '../policy/rule-problems.ts';
import { compileRules } from '../policy/rules.ts';
import type { Store } from '../stores/store.ts';
import { findRun, withIntactJournal, summarizeRun } from '../journal/access.ts';
import { findInvocation } from './draft-answer.ts';
import type { Journal } from '../journal/journal.ts';
import type { Invocation } from '../journal/report.ts';
import { buildGateRequest } from '../execution/authorize.ts';
import { isFinal } from '../journal/status.ts';

export interface GrantRequest extends GrantTerms {
  /** A call of the run, which determines the agent and the tool. */
  invocationId: string;
  /** Return the grant and its releases without storing anything. */
  dryRun?: boolean;
  /** The runs to search for waiting calls. Default: all. */
  among?: string[];
}

export interface Granted {
  grant: Grant;
  releases: { runId: string; invocation: Invocation }[];
}

function draftGrant(
  environment: RuntimeEnvironment,
  { id: runId, state }: Journal,
  invocationId: string,
  terms: GrantTerms,
): Grant {
  const { arguments: globs, until } = parseValue(grantTermsSchema, terms, 'grant');
  const createdAt = environment.clock.now();
  const call = findInvocation(state, invocationId);
  const tool = state.tools.get(call.tool);
  if (!tool) throw new ReinsError('refused', 'The run no longer has that tool.');
  for (const field of Object.keys(globs)) {
    const others =
      getValueAt(call.arguments, field) === undefined && listAlternativeArguments(field, [tool]);
    if (others)
      throw new ReinsError(
        'invalid_input',
        `grant: ${tool.name} does not take "${field}". ${describeArguments(others)}`,
      );
  }
  // Throws for a glob that the gate could not compile.
  compileRules([{ tool: tool.name, arguments: globs, action: 'allow' }]);
  if (until !== 'run_ends' && until <= createdAt) {
    const message = `grant: until (${until}) must be later than the current time (${createdAt}).`;
    throw new ReinsError('invalid_input', message);
  }
  return {
    id: crypto.randomUUID().slice(-12),
    operator: environment.operator,
    createdAt,
    agent: state.agent.config.profile.name,
    configPath: state.agent.configPath,
    tool: tool.name,
    toolDigest: computeToolDigest(state.agent, tool),
    arguments: globs,
    ...(until === 'run_ends' ? { runId } : { expiresAt: until }),
  };
}

async function listCoveredCalls(
  { environment, store }: StoreScope,
  { id, state }: Journal,
  grant: Grant,
  originId: string | undefined,
): Promise<Invocation[]> {
  const found: Invocation[] = [];
  for (const { invocation } of state.calls) {
    const tool = state.tools.get(invocation.tool);
    if (
      invocation.state !== 'awaiting_approval' ||
      invocation.askedBy?.by === 'hook' ||
      // The operator may not have seen the diff that replaced the lapsed one.
      (invocation.lapsed && !(originId && invocation.id.startsWith(originId))) ||
      !tool ||
      filterApplicableGrants([grant], { id, agent: state.agent }, tool, environment.clock.now())
        .length === 0
    )
      continue;
    const verdict = await environment.createGate(state.agent, store).decide({
      ...buildGateRequest(state, invocation),
      grants: async () => [grant],
    });
    if (verdict.action === 'allow') found.push(invocation);
  }
  return found;
}

/** A released call has no approval record. The gate evaluates it again before it is sent, and asks again if the grant is gone. */
export async function createGrant(
  scope: StoreScope,
  prefix: string,
  { invocationId, dryRun, among, ...terms }: GrantRequest,
): Promise<Granted> {
  const { environment, store } = scope;
  const grants = requireGrantBook(environment.options.grants);
  await store.refuseUse?.();
  const origin = await findRun(store, prefix);
  const grant = await withIntactJournal(store, origin, environment.clock, async (journal) =>
    draftGrant(environment, journal, invocationId, terms),
  );
  if (!dryRun) {
    await removeLapsedGrants(scope);
    await grants.add(grant);
  }
  const releases: Granted['releases'] = [];
  for (const runId of new Set([origin, ...(grant.runId ? [] : (among ?? (await store.ids())))])) {
    await withIntactJournal(store, runId, environment.clock, async (journal) => {
      const originId = runId === origin ? invocationId : undefined;
      for (const invocation of await listCoveredCalls(scope, journal, grant, originId)) {
        const { id } = invocation;
        const isWaiting = () => invocation.id === id && invocation.state === 'awaiting_approval';
        const draftRelease = () =>
          isWaiting() ? ({ type: 'released', id, grant: grant.id } as const) : undefined;
        if (dryRun || (await journal.append(draftRelease))) releases.push({ runId, invocation });
      }
      if (!dryRun && releases.at(-1)?.runId === runId) await journal.commit();
    }).catch((error: unknown) => {
      // An unreadable run keeps its waits, and does not block the other runs.
      if (runId === origin || !(error instanceof ReinsError)) throw error;
    });
  }
  return { grant, releases };
}

/** A failed run can be resumed, so its grants stay active. So do those of a run in another store. */
async function hasLapsed(
  { clock }: RuntimeEnvironment,
  store: Store | undefined,
  { expiresAt = Infinity, runId }: Grant,
): Promise<boolean> {
  if (clock.now() >= expiresAt) return true;
  if (!store || !runId) return false;
  const run = await summarizeRun(store, runId, clock).catch(() => undefined);
  return run ? isFinal(run.state) : store.wasRemoved(runId);
}

/** The grants that have not expired and whose run has not ended in `store`. Newest first. */
export async function listActiveGrants(
  environment: RuntimeEnvironment,
  store: Store | undefined,
): Promise<Grant[]> {
  const active: Grant[] = [];
  for (const grant of (await environment.options.grants?.list()) ?? [])
    if (!(await hasLapsed(environment, store, grant))) active.push(grant);
  return active.sort((a, b) => b.createdAt - a.createdAt);
}

/** Each call that a grant allowed has the grant's terms in its journal, so nothing is lost. */
export async function removeLapsedGrants({ environment, store }: StoreScope): Promise<void> {
  const grants = environment.options.grants;
  for (const grant of (await grants?.list()) ?? [])
    if (await hasLapsed(environment, store, grant)) await grants?.remove(grant.id);
}

export async function revokeGrant({ options }: RuntimeEnvironment, prefix: string): Promise<Grant> {
  const grants = requireGrantBook(options.grants);
  const all = new Map((await grants.list()).map((grant) => [grant.id, grant]));
  const id = findByPrefix('grant', all.keys(), prefix);
  await grants.remove(id);
  return all.get(id) as Grant;
}
