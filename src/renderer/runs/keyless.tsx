// Runs that have their answer but not the keys to go on. They no longer wait, so no Inbox row names them.
import { useMutation, useQueries } from '@tanstack/react-query';
import { KeyRound } from 'lucide-react';
import { useEffect } from 'react';
import { formatCount } from '../../harness/format/index.ts';
import { CallError } from '../data/bridge.ts';
import { queryFor } from '../data/queries.ts';
import { resumeRun, useKeyless } from '../data/run-actions.ts';
import { reportError } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { Notice } from '../ui/states.tsx';

const isGone = (error: Error | null) =>
  error instanceof CallError && error.failure.code === 'not_found';

export function KeylessNotice() {
  const noted = useKeyless().runs;
  const queries = useQueries({ queries: noted.map(({ runId }) => queryFor('run.get', { runId })) });
  const held = noted.filter((_, index) => queries[index]?.data?.run.resumable);
  const over = noted.filter((_, index) => {
    const { data, error = null, isFetching } = queries[index] ?? {};
    return !isFetching && (isGone(error) || data?.run.resumable === false);
  });
  useEffect(() => {
    if (over.length > 0)
      useKeyless.setState(({ runs }) => ({ runs: runs.filter((run) => !over.includes(run)) }));
  });
  const resume = useMutation({
    async mutationFn() {
      for (const { runId } of held) if (!(await resumeRun(runId))) return;
    },
    onError: reportError,
  });
  if (held.length === 0) return null;
  const names = new Set(held.flatMap((each) => each.names));
  return (
    <Notice
      tone="warn"
      icon={KeyRound}
      text={`${formatCount(held.length, 'run')} could not go on without ${[...names].join(', ')}.`}
    >
      <Button busy={resume.isPending} onPress={resume.mutate}>
        Enter and resume
      </Button>
    </Notice>
  );
}
