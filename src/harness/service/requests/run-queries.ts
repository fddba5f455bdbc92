// Read-only requests about runs. Only these can reach an open archive.
import path from 'node:path';
import { z } from 'zod';
import { buildCommandLine } from '../../config/command-arguments.ts';
import { formatCommand } from '../../format/plugin.ts';
import type { FileDiff } from '../../journal/run-changes.ts';
import type { ArtifactRow, InvocationView } from '../../projections/runs/view-types.ts';
import type { ServiceContext } from '../context.ts';
import {
  filePath,
  invocationParameters,
  itemId,
  none,
  runParameters,
  searchFields,
} from '../fields.ts';
import { defineDesktopRequest, defineRequest } from './dispatch.ts';
import { saveAs } from './save-as.ts';

const range = { offset: z.int().min(0), limit: z.int().min(1).max(200) };
const artifactParameters = runParameters.extend({ artifactId: itemId });
const runFilter = z
  .strictObject({
    ...searchFields,
    status: z.enum([
      'queued',
      'running',
      'interrupted',
      'waiting',
      'succeeded',
      'failed',
      'cancelled',
      'damaged',
    ]),
  })
  .partial();

/** Only extensions that no operating system executes, because a tool chooses the media type. */
const EXTENSIONS = new Map([
  ['text/plain', 'txt'],
  ['text/markdown', 'md'],
  ['application/json', 'json'],
  ['application/pdf', 'pdf'],
  ['image/png', 'png'],
  ['image/jpeg', 'jpg'],
  ['image/gif', 'gif'],
  ['image/webp', 'webp'],
]);

const getArtifactFileName = ({ type, step, mediaType }: ArtifactRow) =>
  `${type.replace(/\W+/g, '-').slice(0, 60)}-step-${step}.${EXTENSIONS.get(mediaType) ?? 'bin'}`;

export function defineRunQueryRequests(context: ServiceContext) {
  const { directories, runtime, store, index, journalWorker, activity, answers, scheduler } =
    context;
  const getReader = (runId: string) => journalWorker.findArchive(runId) ?? index;
  const listChanges = (runId: string, scope: { files?: string[]; diffs?: boolean }) =>
    journalWorker.findArchive(runId)?.listArchivedChanges(scope) ??
    journalWorker.thread.listChanges(runId, scope);

  return {
    'index.status': defineRequest(none, () => index.getStatus()),
    'inbox.list': defineRequest(none, () => answers.listInbox()),
    'runs.list': defineRequest(runFilter.extend(range), (request) => index.listRuns(request)),
    'runs.relatives': defineRequest(runParameters, ({ runId }) => index.getRelatives(runId)),
    'runs.agents': defineRequest(none, () => index.listAgents()),
    'runs.queue': defineRequest(none, async () => (await scheduler).status),
    'run.get': defineRequest(runParameters, ({ runId }) => getReader(runId).getRun(runId)),
    'run.invocation': defineRequest(
      invocationParameters,
      async ({ runId, invocationId }): Promise<InvocationView> => {
        const view = await getReader(runId).getInvocation(runId, invocationId);
        const { state } = view.invocation;
        if (state !== 'awaiting_approval' && state !== 'unknown') return view;
        const commands =
          (await getReader(runId).getRun(runId)).origin?.snapshot.config.commands ?? [];
        const argv = buildCommandLine(commands, view.invocation);
        const cwd = commands.find(({ name }) => name === view.invocation.tool)?.cwd;
        return { ...view, command: argv && { line: formatCommand(argv), cwd } };
      },
    ),
    /** With `writesOnly`, `offset` and `limit` count writes. */
    'run.timeline': defineRequest(
      runParameters.extend({ ...range, writesOnly: z.boolean().optional() }),
      ({ runId, ...page }) => getReader(runId).listTimeline(runId, page),
    ),
    'run.origin': defineRequest(runParameters, ({ runId }) => getReader(runId).getOrigin(runId)),
    'run.live': defineRequest(runParameters, ({ runId }) => activity.getLiveOutput(runId)),
    'run.logs': defineRequest(
      runParameters,
      ({ runId }) =>
        journalWorker.findArchive(runId)?.readServerLogs() ?? runtime.serverLogs(runId, { store }),
    ),
    'run.artifacts': defineRequest(runParameters.extend(range), ({ runId, ...page }) =>
      getReader(runId).listArtifacts(runId, page),
    ),
    'run.artifact': defineRequest(artifactParameters, ({ runId, artifactId }) =>
      getReader(runId).previewArtifact(runId, artifactId),
    ),
    'run.saveArtifact': defineDesktopRequest(
      artifactParameters,
      async ({ runId, artifactId }, desktop) => {
        const defaultPath = getArtifactFileName(await index.getArtifact(runId, artifactId));
        return saveAs(desktop, { defaultPath }, (file) =>
          index.saveArtifact(runId, artifactId, file),
        );
      },
    ),
    'run.revealArtifact': defineDesktopRequest(
      artifactParameters,
      async ({ runId, artifactId }, desktop) => {
        const { sha256 } = await index.getArtifact(runId, artifactId);
        const file = sha256 ? ['artifacts', path.basename(sha256)] : ['journal.jsonl'];
        desktop.revealFile(path.join(directories.runs, runId, ...file));
      },
    ),
    'run.revealFolder': defineDesktopRequest(runParameters, async ({ runId }, desktop) => {
      // Revealed, never opened: the path comes from a stored run and could name an executable.
      const { origin } = await index.getRun(runId);
      if (origin && !store.shared) desktop.revealFile(origin.snapshot.workingDir);
    }),
    'run.changes': defineRequest(invocationParameters, ({ runId, invocationId }) =>
      journalWorker.thread.readChanges(runId, invocationId),
    ),
    'changes.list': defineRequest(runParameters, ({ runId }) => listChanges(runId, {})),
    /** `file` only selects one of the run's own changes. */
    'changes.diff': defineRequest(
      runParameters.extend({ file: filePath }),
      async ({ runId, file }): Promise<FileDiff> =>
        (await listChanges(runId, { files: [file], diffs: true })).files[0]?.diff ?? {},
    ),
  };
}
