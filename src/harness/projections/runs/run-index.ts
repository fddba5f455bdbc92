// The index only reads runs: it never appends to a journal.
import type { RunReport } from '../../journal/report.ts';
import type { Store } from '../../stores/store.ts';
import { Connection } from '../indexing/connection.ts';
import { IndexDatabase } from '../indexing/database.ts';
import { createRunSource } from '../indexing/source.ts';
import { RunIndexMonitor } from './monitor.ts';
import * as queries from './queries.ts';
import { SCHEMA } from './tables.ts';
import type { IndexEvent } from './view-types.ts';
import { putRun } from './writer.ts';

export function openRunIndex(store: Store, file: string, emit: (event: IndexEvent) => void) {
  const database = new IndexDatabase(file, SCHEMA);
  const monitor = new RunIndexMonitor(database, createRunSource(store), emit);

  const bindQuery =
    <Args extends unknown[], Result>(query: (sql: Connection, ...args: Args) => Result) =>
    (...args: Args) =>
      database.use(query, ...args);

  /** Checks the run's stamp first, so that the query never answers from outdated rows. */
  const bindRunQuery =
    <Args extends unknown[], Result>(
      query: (sql: Connection, id: string, ...args: Args) => Result,
    ) =>
    async (runId: string, ...args: Args) => {
      const runQuery = () =>
        monitor.verifyRun(runId).then(() => database.use(query, runId, ...args));
      const { generation } = database;
      // The query may itself have found the index corrupt, and replaced it.
      return runQuery().catch((error) =>
        generation === database.generation ? Promise.reject(error) : runQuery(),
      );
    };

  return {
    synchronize: () => monitor.runRound(),
    /** Synchronizes the index with the store until the thread ends. */
    watchStore: () => monitor.watchStore(),
    close: () => database.close(),
    queries: {
      /** Resolves when the index holds the run's current state. Never rejects. */
      refreshRun: (runId: string) => monitor.synchronizer.updateRun(runId),
      getStatus: () => monitor.getStatus(),
      listInbox: bindQuery(queries.listInbox),
      listRuns: bindQuery(queries.listRuns),
      listAgents: bindQuery(queries.listAgents),
      listAgentRuns: bindQuery(queries.listAgentRuns),
      getRelatives: bindQuery(queries.getRelatives),
      listLineage: bindQuery(queries.listLineage),
      getLastWorkingDir: bindQuery(queries.getLastWorkingDir),

      getRun: bindRunQuery(queries.getRun),
      getOrigin: bindRunQuery(queries.getOrigin),
      listTimeline: bindRunQuery(queries.listTimeline),
      getInvocation: bindRunQuery(queries.getInvocation),
      listArtifacts: bindRunQuery(queries.listArtifacts),
      getArtifact: bindRunQuery(queries.getArtifact),
    },
  };
}

/** Indexes one run that is in no store, such as an archive's, in memory. */
export function openReportIndex(report: RunReport): Connection {
  const sql = new Connection(':memory:');
  sql.db.exec(SCHEMA.tables);
  const invocations = new Map(report.invocations.map((invocation) => [invocation.id, invocation]));
  sql.runTransaction(() =>
    putRun(sql, { ...report, invocations, tools: new Map(), stamp: '', driven: false }),
  );
  return sql;
}
