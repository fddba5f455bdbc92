import { ArrowUpRight } from 'lucide-react';
import type { RunView } from '../../harness/service/index.ts';
import { useData } from '../data/queries.ts';
import { CancelRun } from '../run/cancel-run.tsx';
import { openRun } from '../run/view-state.ts';
import { Button } from '../ui/button.tsx';
import { Loading } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { Resume } from './other-waits.tsx';
import { waitLook } from './wait-look.ts';

function describe({ run, items: [item] }: RunView): string {
  if (item)
    return `${run.agent} waits for you: ${waitLook(item).label}. Answering continues this run too.`;
  return run.state === 'cancelled'
    ? `${run.agent} was cancelled. Resume, and the agent that called it is told so.`
    : `${run.agent} has its answer. Resume to continue it and this run.`;
}

/** The answer belongs to the last run of the chain below this one. Once that has it, only a resume is left. */
export function ChildWait({ runId, chain }: { runId: string; chain: string[] }) {
  const childId = chain.at(-1) as string;
  const child = useData('run.get', { runId: childId });
  if (child.isPending) return <Loading />;
  const below = child.data?.items[0]?.wait;
  if (below?.reason === 'child_waiting' && !chain.includes(below.runId))
    return <ChildWait runId={runId} chain={[...chain, below.runId]} />;
  return (
    <>
      <p className="prose">
        <Text>{child.isError ? child.error.message : describe(child.data)}</Text>
      </p>
      {child.data?.items.length ? (
        <div className="actions">
          <Button
            kind="primary"
            icon={ArrowUpRight}
            keys="mod+enter"
            onPress={() => openRun(childId)}
          >
            Open the other run
          </Button>
          <span className="end">
            <CancelRun runId={runId} keys="c" />
          </span>
        </div>
      ) : (
        <Resume runId={runId} />
      )}
    </>
  );
}
