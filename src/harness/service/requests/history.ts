// Requests for the ledger, archives and deletion. They run on the journal worker, because reading
// whole journals or compacting an index would block the main thread.
import { z } from 'zod';
import type { ServiceContext } from '../context.ts';
import { ledgerSearch, none, runParameters } from '../fields.ts';
import { defineDesktopRequest, defineRequest } from './dispatch.ts';
import { saveAs } from './save-as.ts';

const ARCHIVE_FILTERS = [{ name: 'Reins archive', extensions: ['zip'] }];
const cursor = z.string().regex(/^\d{1,19}$/);

export const defineHistoryRequests = ({ index, journalWorker }: ServiceContext) => ({
  'ledger.search': defineRequest(
    ledgerSearch.extend({ after: cursor.optional() }),
    ({ after, ...search }) => journalWorker.thread.searchLedger(search, after),
  ),
  'ledger.export': defineDesktopRequest(ledgerSearch, (search, desktop) =>
    saveAs(desktop, { defaultPath: 'reins-ledger.csv' }, (file) =>
      journalWorker.thread.saveLedger(search, file),
    ),
  ),
  'run.export': defineDesktopRequest(runParameters, ({ runId }, desktop) => {
    const options = { defaultPath: `reins-${runId.slice(0, 12)}.zip`, filters: ARCHIVE_FILTERS };
    return saveAs(desktop, options, (file) => journalWorker.thread.exportRun(runId, file));
  }),
  /** Replies with the id by which the client can query the archive's run. */
  'archive.open': defineDesktopRequest(none, async (_, desktop) => {
    const file = await desktop.showOpenDialog({
      properties: ['openFile'],
      filters: ARCHIVE_FILTERS,
    });
    return file ? journalWorker.openArchive(file) : null;
  }),
  'run.delete': defineRequest(runParameters, ({ runId }) =>
    journalWorker.thread.deleteRun(runId).finally(() => index.refreshRun(runId)),
  ),
  'runs.prune': defineRequest(
    z.strictObject({ before: z.int().min(0), dryRun: z.boolean() }),
    async (request) => {
      const { deletedIds, ...result } = await journalWorker.thread.pruneRuns(request);
      if (!request.dryRun) for (const runId of deletedIds) await index.refreshRun(runId);
      return result;
    },
  ),
});
