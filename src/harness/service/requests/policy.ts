// Requests for grants and policy previews.
import { z } from 'zod';
import { describeInvocation } from '../../format/invocation.ts';
import { grantTermsSchema } from '../../policy/grants.ts';
import { suggestGlobs } from '../../policy/suggest.ts';
import type { ServiceContext } from '../context.ts';
import { agentParameters, documentText, invocationParameters, itemId, none } from '../fields.ts';
import type { ListItem, PolicyPreview } from '../views.ts';
import { defineRequest } from './dispatch.ts';

/** A preview reruns as the operator types, so it replays only the agent's newest runs. */
const MAX_REPLAYED_RUNS = 200;

const grantParameters = invocationParameters.extend(grantTermsSchema.shape);

export function definePolicyRequests(context: ServiceContext) {
  const { runtime, store, index, journalWorker, scheduler, agents } = context;

  async function createGrant(
    { runId, ...request }: z.output<typeof grantParameters>,
    dryRun: boolean,
  ) {
    const inbox = await index.listInbox();
    const approvals = inbox.filter(({ wait }) => wait.reason === 'approval_required');
    const among = approvals.map((item) => item.runId);
    const { releases } = await runtime.grant(runId, { ...request, among, dryRun }, { store });
    return { releases, goals: new Map(approvals.map((item) => [item.runId, item.goal])) };
  }

  return {
    'policy.preview': defineRequest(
      agentParameters.extend({ text: documentText }),
      async ({ agentId, text }): Promise<PolicyPreview> => {
        const configPath = agents.getPath(agentId);
        const name = await journalWorker.thread.parseAgentName(text, configPath);
        const runIds = await index.listAgentRuns(name, configPath, MAX_REPLAYED_RUNS + 1);
        const among = runIds.slice(0, MAX_REPLAYED_RUNS);
        const preview = await journalWorker.thread.testPolicy(text, configPath, among);
        return { ...preview, partial: runIds.length > among.length };
      },
    ),
    'grants.suggest': defineRequest(invocationParameters, async ({ runId, invocationId }) =>
      suggestGlobs((await index.getInvocation(runId, invocationId)).invocation.arguments),
    ),
    'grants.preview': defineRequest(grantParameters, async (request): Promise<ListItem[]> => {
      const { releases, goals } = await createGrant(request, true);
      return releases.map(({ runId, invocation }) => ({
        id: invocation.id,
        title: describeInvocation(invocation),
        note: goals.get(runId) ?? '',
      }));
    }),
    'grants.make': defineRequest(grantParameters, async (request) => {
      const { releases } = await createGrant(request, false);
      for (const runId of new Set(releases.map((each) => each.runId))) {
        await (await scheduler).continueAfterGrant(runId);
        await index.refreshRun(runId);
      }
      return { released: releases.length };
    }),
    'grants.list': defineRequest(none, () => runtime.grants({ store })),
    'grants.revoke': defineRequest(z.strictObject({ grantId: itemId }), ({ grantId }) =>
      runtime.revoke(grantId),
    ),
  };
}
