// Links between the runs of a thread, and between a run and the agents that it called.
import './thread.css';
import { CornerDownRight, CornerLeftUp, type LucideIcon } from 'lucide-react';
import type { RecordOf, RunRow } from '../../harness/service/index.ts';
import { useData } from '../data/queries.ts';
import { Badge, runLook } from '../ui/badge.tsx';
import { Text } from '../ui/text.tsx';
import { RevertedFiles } from './fork.tsx';
import { openRun } from './view-state.ts';

const useRelatives = (runId: string) => useData('runs.relatives', { runId }).data;

function RunLink(props: { icon: LucideIcon; text: string; run: RunRow; position?: number }) {
  const { icon: Icon, text, run, position } = props;
  return (
    <button type="button" className="run-link" onClick={() => openRun(run.id, position)}>
      <Icon className="muted" />
      <span className="link clip">
        <Text>{text}</Text>
      </span>
      <Badge {...runLook(run)} />
    </button>
  );
}

/** A child that has been deleted, or that an archive does not hold, has no link. */
export function ChildLink({ childId }: { childId: string }) {
  const run = useRelatives(childId)?.self;
  return run && <RunLink icon={CornerDownRight} text={`Open ${run.agent}'s run`} run={run} />;
}

export function ParentLink({ runId }: { runId: string }) {
  const parent = useRelatives(runId)?.parent;
  return (
    parent && <RunLink icon={CornerLeftUp} text={`Delegated by ${parent.run.agent}`} {...parent} />
  );
}

export function FollowUps({ runId }: { runId: string }) {
  return useRelatives(runId)?.followUps.map((run) => (
    <RunLink key={run.id} icon={CornerDownRight} text={`Continued: ${run.goal}`} run={run} />
  ));
}

/** The message that began a run of a thread. */
export function FollowUpNote({ record }: { record: RecordOf<'forked'> }) {
  const earlier = useRelatives(record.from)?.self;
  return (
    <>
      <p className="muted">
        <Text>{record.operator}</Text> followed up. Everything above is earlier history.
      </p>
      <div className="prose goal">
        <Text>{record.message ?? ''}</Text>
      </div>
      <RevertedFiles rows={record.reverted} />
      {earlier && <RunLink icon={CornerLeftUp} text="Open the earlier run" run={earlier} />}
    </>
  );
}
