// Requests that act on a stored run. In a shared store, anyone may have written that run's paths,
// so only those on the allowlist are followed.
import { z } from 'zod';
import { loadAgent } from '../../config/document.ts';
import { answerSchema } from '../../journal/answer-schema.ts';
import { describeRevertRefusal } from '../../journal/rerun.ts';
import { ReinsError } from '../../util/errors.ts';
import type { ServiceContext } from '../context.ts';
import { agentIdField, filePath, invocationParameters, runParameters } from '../fields.ts';
import { defineRequest } from './dispatch.ts';

const messageParameters = runParameters.extend({ text: z.string().trim().min(1).max(65_536) });
const stepParameters = runParameters.extend({ atStep: z.int().min(0) });

export function defineRunActionRequests(context: ServiceContext) {
  const { runtime, store, index, journalWorker, agents, allowlist, attempts, answers, scheduler } =
    context;
  // A child run is driven only under its root run.
  const getRootRunId = async (runId: string) => (await index.listLineage(runId)).at(-1) ?? runId;

  return {
    'run.answer': defineRequest(
      runParameters.extend({ answer: answerSchema }),
      ({ runId, answer }) => answers.submitAnswer(runId, answer),
    ),
    'run.resume': defineRequest(runParameters, async ({ runId }) =>
      (await scheduler).resume(runId),
    ),
    'run.message': defineRequest(messageParameters, ({ runId, text }) =>
      answers.sendMessage(runId, text),
    ),
    'run.followUp': defineRequest(messageParameters, ({ runId, text }) =>
      attempts.startFollowUp(runId, text),
    ),
    'run.checkWrite': defineRequest(invocationParameters, async ({ runId, invocationId }) => {
      await runtime.checkWrite(runId, invocationId, { store });
      await index.refreshRun(runId);
    }),
    'changes.revert': defineRequest(
      runParameters.extend({ files: z.array(filePath).min(1).max(100_000) }),
      ({ runId, files }) => attempts.revertRun(runId, files),
    ),
    /** Starts a new run of the same event, in the same working directory. */
    'run.again': defineRequest(
      runParameters.extend({ config: z.enum(['file', 'frozen']) }),
      async ({ runId, config }) => {
        await index.refreshRun(runId);
        const { run, rerunRefusal, reboundConfig } = await index.getRun(runId);
        if (run.reverts) throw new ReinsError('refused', describeRevertRefusal(run.reverts));
        if (rerunRefusal) throw new ReinsError('refused', rerunRefusal);
        const { event, snapshot } = await index.getOrigin(runId);
        const { workingDir, configPath } = snapshot;
        if (config === 'frozen') {
          const source = store.shared
            ? await allowlist.getLocalAgent(runId)
            : { config: reboundConfig ?? snapshot.config, workingDir, configPath };
          return attempts.launchRun(source, event);
        }
        if (!configPath) throw new ReinsError('refused', 'This run has no config file.');
        allowlist.requireAllowed({ configPath, workingDir });
        return attempts.launchRun(await loadAgent(configPath, workingDir), event);
      },
    ),
    /** Gives the run the current model and servers of `agentId`, or by default of its own config file. */
    'run.rebind': defineRequest(
      runParameters.extend({ agentId: agentIdField.optional() }),
      async ({ runId, agentId }) => {
        const snapshot = (await index.getRun(runId)).origin?.snapshot;
        const configPath = agentId ? agents.getPath(agentId) : snapshot?.configPath;
        if (!configPath)
          throw new ReinsError('refused', 'This run has no config file. Choose an agent.');
        if (!agentId) allowlist.requireAllowed({ configPath });
        const source = await loadAgent(configPath);
        // The run retains its agent name, unless it is shared and must still match a local file.
        if (snapshot && !store.shared) source.config.profile.name = snapshot.config.profile.name;
        await runtime.rebind(runId, source, { store });
      },
    ),
    /** The writes that were sent up to `atStep` and after it, and the files reverted since. */
    'run.effects': defineRequest(stepParameters, ({ runId, atStep }) =>
      journalWorker.thread.listEffects(runId, atStep),
    ),
    'run.fork': defineRequest(
      stepParameters.extend({ agentId: agentIdField.optional() }),
      async ({ runId, atStep, agentId }) => {
        const { workingDir } = (await index.getOrigin(runId)).snapshot;
        if (agentId) allowlist.requireAllowed({ workingDir });
        const agent = agentId ? await loadAgent(agents.getPath(agentId), workingDir) : undefined;
        if (agent) await allowlist.add(agent);
        const { run } = await runtime.fork(runId, { atStep, agent }, { store });
        await index.refreshRun(run.id);
        return { runId: run.id };
      },
    ),
    'run.elsewhere': defineRequest(
      runParameters,
      async ({ runId }) => (await allowlist.findDriveBlocker(await getRootRunId(runId))) ?? null,
    ),
    'run.acceptFolder': defineRequest(
      runParameters.extend({ folder: z.string().max(32_768) }),
      async (request) =>
        allowlist.addRunDirectory(await getRootRunId(request.runId), request.folder),
    ),
  };
}
