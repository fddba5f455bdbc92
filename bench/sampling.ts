import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { scratchFolder } from './subjects/scratch.js';

export const inProject = (file: string) => path.join(import.meta.dirname, '..', file);
export const CLI = inProject('dist/node/cli.js');
export const EXIT_WAITING = 3;

const SUBJECTS = {
  Reins: 'bench/subjects/reins.js',
  LangGraph: 'bench/peers/langgraph.js',
  'AI SDK': 'bench/peers/ai-sdk.js',
  floor: 'bench/subjects/floor.js',
};
export type Subject = keyof typeof SUBJECTS;

/** The options of subjects/sample.js. */
export interface Workload {
  operation?: 'run' | 'reopen' | 'crash' | 'resume';
  effect?: 'read' | 'write';
  steps: number;
  runs?: number;
  'warm-up'?: number;
}

export interface Figures {
  ms: number;
  msPerStep: number;
  peakBytes: number;
  diskBytes: number;
}

// Tracing would slow LangGraph down, and send the workload to a service.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^LANG(SMITH|CHAIN)_/.test(name)),
);

/** A secret for the agents that need one. */
export const KEY = { BENCH_KEY: 'sk-bench-0123456789abcdef' };

/** Runs a program in a fresh Node, and times it from spawn to exit. It must exit with `status`. */
export async function node(
  args: string[],
  home?: string,
  { cwd, status = 0 }: { cwd?: string; status?: number } = {},
): Promise<{ stdout: string; ms: number }> {
  const limits = { maxBuffer: 2 ** 28, timeout: 300_000 };
  const options = { cwd, env: { ...env, ...KEY, REINS_HOME: home }, ...limits };
  const start = performance.now();
  const exit = promisify(execFile)(process.execPath, args, options);
  const { stdout } = await exit.catch((error) => (error.code === status ? error : exit));
  assert.equal(exit.child.exitCode, status);
  return { stdout, ms: performance.now() - start };
}

export async function sampleOf(
  subject: Subject,
  workload: Workload,
  folder: string,
): Promise<Figures> {
  const options = Object.entries({ ...workload, folder }).map(
    ([name, value]) => `--${name}=${value}`,
  );
  return JSON.parse((await node([inProject(SUBJECTS[subject]), ...options])).stdout) as Figures;
}

/**
 * Takes one sample of each contender in turn, `rounds` times, so that a slow spell of the machine
 * falls on all alike. Each round starts with the next contender. Each sample gets an empty folder.
 */
export async function interleave<Name extends string, Sample>(
  rounds: number,
  names: readonly Name[],
  take: (name: Name, folder: string) => Promise<Sample>,
): Promise<Record<Name, Sample[]>> {
  const samples = Object.fromEntries(names.map((name) => [name, [] as Sample[]])) as Record<
    Name,
    Sample[]
  >;
  for (let round = 0; round < rounds; round++) {
    const first = round % names.length;
    for (const name of [...names.slice(first), ...names.slice(0, first)]) {
      const folder = scratchFolder();
      samples[name].push(await take(name, folder));
      fs.rmSync(folder, { recursive: true });
    }
  }
  return samples;
}

/** Samples one workload on several subjects. */
export const race = <Name extends Subject>(rounds: number, subjects: Name[], workload: Workload) =>
  interleave(rounds, subjects, (subject, folder) => sampleOf(subject, workload, folder));
