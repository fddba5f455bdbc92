// The run index's worker thread.
import { parentPort } from 'node:worker_threads';
import { expose } from 'comlink';
import { initializeThread } from './threads.ts';
import { openRunIndex } from '../../projections/runs/run-index.ts';

const { port, store, indexFile } = initializeThread();
const index = openRunIndex(store, indexFile, (event) => parentPort?.postMessage(event));
const importArtifactContent = () => import('./artifact-content.ts');

const queries = {
  ...index.queries,
  previewArtifact: async (runId: string, artifactId: string) =>
    (await importArtifactContent()).previewArtifact(store, runId, artifactId),
  saveArtifact: async (runId: string, artifactId: string, destination: string) =>
    (await importArtifactContent()).saveArtifact(store, runId, artifactId, destination),
};

export type IndexQueries = typeof queries;

expose(queries, port);
void index.watchStore();
