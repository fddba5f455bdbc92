// Change detection for an index: whether a run has changed, without reading the run.
import { ReinsError } from '../../util/errors.ts';
import { isPostgres } from '../../stores/postgres/store.ts';
import type { Store } from '../../stores/store.ts';
import { DirectorySource } from './directory-source.ts';
import { PostgresSource } from './postgres-source.ts';

export interface RunStamp {
  /** Changes whenever the run's report would. */
  stamp: string;
  driven: boolean;
}

export interface IndexedRun {
  id: string;
  /** The run's stamp when it was indexed. */
  stamp?: string | undefined;
}

export interface RunSource {
  readonly store: Store;
  /** Identifies the store. It contains no secret. */
  readonly name: string;
  /** Changes when a run is added or removed. Undefined while a further change could go undetected. */
  getListingStamp(): Promise<string | undefined>;
  getRunStamp(runId: string): Promise<RunStamp>;
  /** The ids of the `runs` whose stamp is missing, has changed, or cannot be read. */
  listOutdated(runs: IndexedRun[]): Promise<string[]>;
  /** Keeps the order of `runIds` if the store has no cheap way to date them. */
  sortNewestFirst(runIds: Iterable<string>): string[];
  /** Resolves with the ids of any runs that the store reported as changed meanwhile. */
  waitForNextPoll(): Promise<string[]>;
}

export function createRunSource(store: Store): RunSource {
  if (isPostgres(store)) return new PostgresSource(store);
  if (store.folder) return new DirectorySource(store, store.folder);
  throw new ReinsError('invalid_input', 'Only a file store or a PostgreSQL store can be indexed.');
}
