// The open archive. Its run gets an index of its own in memory, so that the Run screen can show it,
// and a random id that no store contains, so that no request can act on it or on a run of the same id.
import { randomBytes } from 'node:crypto';
import type { Runtime } from '../../runtime/api.ts';
import { ReinsError } from '../../util/errors.ts';
import type { Store } from '../../stores/store.ts';
import type { Connection } from '../../projections/indexing/connection.ts';
import * as queries from '../../projections/runs/queries.ts';
import { openReportIndex } from '../../projections/runs/run-index.ts';
import type { ArchiveView, RunView } from '../../projections/runs/view-types.ts';
import { previewArtifact } from './artifact-content.ts';

export function createArchiveReader(runtime: Runtime) {
  let open: { index: Connection; store: Store; archive: ArchiveView } | undefined;
  const requireOpen = () => {
    if (!open) throw new ReinsError('not_found', 'No archive is open.');
    return open;
  };
  const bindQuery =
    <Args extends unknown[], Result>(query: (sql: Connection, ...args: Args) => Result) =>
    (...args: Args) =>
      query(requireOpen().index, ...args);

  return {
    async openArchive(file: string): Promise<string> {
      const { contents, reportCheckedBy, store } = await runtime.openArchive(file);
      const report = await runtime.inspect(contents.runId, { store });
      const id = randomBytes(16).toString('hex');
      const index = openReportIndex({
        ...report,
        run: { ...report.run, id, waits: [], resumable: false },
      });
      const { files, ...provenance } = contents;
      open?.index.db.close();
      open = { index, store, archive: { ...provenance, file, reportCheckedBy } };
      return id;
    },
    getRun: (id: string): RunView => ({
      ...queries.getRun(requireOpen().index, id),
      archive: requireOpen().archive,
    }),
    getOrigin: bindQuery(queries.getOrigin),
    listTimeline: bindQuery(queries.listTimeline),
    getInvocation: bindQuery(queries.getInvocation),
    listArtifacts: bindQuery(queries.listArtifacts),
    previewArtifact: (_id: string, artifactId: string) =>
      previewArtifact(requireOpen().store, requireOpen().archive.runId, artifactId),
    listArchivedChanges: (scope: { files?: string[]; diffs?: boolean }) =>
      runtime.changes(requireOpen().archive.runId, { store: requireOpen().store, ...scope }),
    readServerLogs: () => runtime.serverLogs(requireOpen().archive.runId, requireOpen()),
  };
}
