import { useMutation } from '@tanstack/react-query';
import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { Answer } from '../../harness/service/index.ts';
import { navigate } from '../shell/navigation.ts';
import { askForSecrets, withSecrets } from '../shell/secrets.tsx';
import { reportError, toast } from '../shell/toasts.tsx';
import { CallError, call } from './bridge.ts';
import { applyChange } from './queries.ts';

/** Marks a mutation that answers a wait. See `useDecidedKey`. */
export const DECISION_META = { decides: true };

export const refreshRun = (runId: string) =>
  Promise.all([applyChange({ type: 'index' }), applyChange({ type: 'run', runId })]);

/** True, unless the operator withheld a key. */
export const resumeRun = (runId: string) =>
  withSecrets(() => call('run.resume', { runId }).then(() => true));

interface Keyless {
  runId: string;
  names: string[];
}

/** Answered runs whose keys the operator withheld. The list outlasts a restart. */
export const useKeyless = create<{ runs: Keyless[] }>()(
  persist(() => ({ runs: [] as Keyless[] }), { name: 'keyless-runs' }),
);

const isBadInput = (error: Error | null) =>
  error instanceof CallError && error.failure.code === 'invalid_input';

export function useResume(runId: string) {
  return useMutation({
    meta: DECISION_META,
    mutationFn: () => resumeRun(runId),
    onError: reportError,
    onSettled: () => refreshRun(runId),
  });
}

/**
 * Records an answer, which continues the run. `done` confirms it to the operator. False if they
 * withheld a key that it needs, and nothing was recorded.
 */
export async function answerRun(runId: string, answer: Answer, done?: string): Promise<boolean> {
  const reply = await withSecrets(() => call('run.answer', { runId, answer }));
  if (!reply) return false;
  const { missingSecrets, leftToWorker } = reply;
  const text = leftToWorker ? 'Recorded. A worker will continue the run' : done;
  if (text) toast({ tone: 'good', text, runId });
  if (missingSecrets.length === 0) return true;
  if (await askForSecrets(missingSecrets)) await resumeRun(runId);
  else {
    await refreshRun(runId);
    const others = useKeyless.getState().runs.filter((run) => run.runId !== runId);
    useKeyless.setState({ runs: [...others, { runId, names: missingSecrets }] });
  }
  return true;
}

export function useAnswer(runId: string) {
  const mutation = useMutation({
    meta: DECISION_META,
    mutationFn: ({ answer, done }: { answer: Answer; done?: string }) =>
      answerRun(runId, answer, done),
    // Bad input is shown in its form. After any other refusal, the form may be gone.
    onError: (error) => isBadInput(error) || reportError(error),
    onSettled: () => refreshRun(runId),
  });
  return {
    busy: mutation.isPending,
    inputError: isBadInput(mutation.error) ? mutation.error?.message : undefined,
    clear: mutation.reset,
    send(answer: Answer, done?: string) {
      if (!mutation.isPending) mutation.mutate({ answer, done });
    },
  };
}

export type Answering = ReturnType<typeof useAnswer>;

/** Resumes with the model and servers of an agent or, without one, of the run's own config file. */
export function useRebind(runId: string) {
  return useMutation({
    meta: DECISION_META,
    async mutationFn(agentId: string | undefined) {
      await call('run.rebind', { runId, agentId });
      await resumeRun(runId);
    },
    onSettled: () => refreshRun(runId),
  });
}

/** Starts a run and shows it. */
export function useLaunch<Input = void>(start: (input: Input) => Promise<{ runId: string }>) {
  return useMutation({
    mutationFn: (input: Input) => withSecrets(() => start(input)),
    onSuccess: (launched) => launched && navigate({ screen: 'run', runId: launched.runId }),
  });
}

/** Props for a button that saves a file where the operator says. `save` gives the file's name. */
export function useSaveAs(save: () => Promise<string | null>) {
  const { isPending, mutate } = useMutation({
    mutationFn: save,
    onSuccess: (name) => name && toast({ tone: 'good', text: `Saved ${name}` }),
    onError: reportError,
  });
  return { busy: isPending, onPress: () => mutate() };
}
