// The worker thread for operations on whole journals and archives.
import { expose } from 'comlink';
import { parseConfig } from '../../config/document.ts';
import { systemClock } from '../../util/clock.ts';
import { readDescendantRuns, withIntactJournal } from '../../journal/access.ts';
import { listLaterWrites, listRevertUpdates } from '../../operations/fork-history.ts';
import { saveFile } from '../../util/replace-file.ts';
import type { LaterWrite } from '../../journal/records.ts';
import type { RunSummary } from '../../journal/report.ts';
import { createHomeRuntime } from '../../runtime/home-runtime.ts';
import { describeInvocation } from '../../format/invocation.ts';
import type { Page } from '../../projections/runs/view-types.ts';
import type { ListItem } from '../views.ts';
import { initializeThread } from './threads.ts';
import { createArchiveReader } from './archive.ts';
import { createLedgerReader } from './ledger.ts';

const MAX_LISTED_ROWS = 100;

const { port, store } = initializeThread();
const runtime = createHomeRuntime();
let replayController: AbortController | undefined;

function buildFirstPage<Item, Row>(items: Item[], buildRow: (item: Item) => Row): Page<Row> {
  return { rows: items.slice(0, MAX_LISTED_ROWS).map(buildRow), total: items.length };
}

const buildWriteItem = (write: LaterWrite): ListItem => ({
  id: write.id,
  title: describeInvocation(write),
  note: write.state === 'succeeded' ? write.tool : `${write.tool} · ${write.state}, but was sent`,
});

const buildRunItem = ({ id, goal }: RunSummary, note: string): ListItem => ({
  id,
  title: goal.slice(0, 300) || id,
  note,
});

const operations = {
  ...createArchiveReader(runtime),
  ...createLedgerReader(store),

  readChanges: (runId: string, invocationId: string) =>
    runtime.readChanges(runId, invocationId, { store }),

  listChanges: (runId: string, scope: { files?: string[]; diffs?: boolean }) =>
    runtime.changes(runId, { store, ...scope }),

  async exportRun(runId: string, file: string): Promise<void> {
    await saveFile(file, (await runtime.export(runId, { store })).bytes, { overwrite: true });
  },

  listEffects: (runId: string, atStep: number) =>
    withIntactJournal(store, runId, systemClock, async ({ state }) => {
      const later = await listLaterWrites(store, systemClock, state, atStep);
      const ids = new Set(later.map(({ id }) => id));
      const earlier = (await listLaterWrites(store, systemClock, state, 0)).filter(
        ({ id }) => !ids.has(id),
      );
      const descendants = await readDescendantRuns(store, systemClock, state.invocations.values());
      const { reverted } = await listRevertUpdates(store, systemClock, state, descendants);
      return {
        earlier: buildFirstPage(earlier, buildWriteItem),
        later: buildFirstPage(later, buildWriteItem),
        reverted: buildFirstPage(reverted, (file) => file),
      };
    }),

  async deleteRun(runId: string): Promise<void> {
    await runtime.delete(runId, { store });
  },

  async pruneRuns(request: { before: number; dryRun: boolean }) {
    const { deleted, kept, errors = [] } = await runtime.prune(request, { store });
    return {
      errors,
      deletedIds: deleted.map(({ id }) => id),
      deleted: buildFirstPage(deleted, (run) => buildRunItem(run, run.agent)),
      kept: buildFirstPage(kept, ({ run, why }) => buildRunItem(run, why)),
    };
  },

  parseAgentName: (text: string, configPath: string) => parseConfig(text, configPath).profile.name,

  /** Aborts the previous replay, whose text is out of date. */
  async testPolicy(text: string, configPath: string, among: string[]) {
    replayController?.abort();
    const { signal } = (replayController = new AbortController());
    const agent = { config: parseConfig(text, configPath), configPath };
    const { calls, counts, skipped } = await runtime.testPolicy(agent, { store, among, signal });
    const { rows } = buildFirstPage(calls, ({ arguments: args, ...call }) => ({
      ...call,
      title: describeInvocation({ tool: call.tool, arguments: args }),
    }));
    return { calls: rows, counts, skipped: skipped.length };
  },
};

export type JournalOperations = typeof operations;

expose(operations, port);
