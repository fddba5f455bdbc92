import type { Content, Invocation } from '../../harness/service/index.ts';
import { useFreshData } from '../data/queries.ts';
import { Loaded } from '../ui/states.tsx';
import { Section } from '../ui/values.tsx';
import { ChangeList } from './change-list.tsx';

interface Props {
  title: string;
  runId: string;
  invocation: Invocation;
}

const isStored = (content?: Content | null) => content && content.text === undefined;

function StoredChanges(request: { runId: string; invocationId: string }) {
  const query = useFreshData('run.changes', request);
  return (
    <div className="column stored-changes" data-loading={query.isPending}>
      <Loaded query={query}>{(changes) => <ChangeList changes={changes} />}</Loaded>
    </div>
  );
}

/** What one call does to its targets, if its binding can say. Short texts come with the call. */
export function CallChanges({ title, runId, invocation: { id, changes } }: Props) {
  if (!changes) return null;
  return (
    <Section title={title}>
      {changes.some(({ before, after }) => isStored(before) || isStored(after)) ? (
        <StoredChanges runId={runId} invocationId={id} />
      ) : (
        <ChangeList
          changes={changes.map(({ before, after, ...change }) => ({
            ...change,
            invocationId: id,
            before: before && before.text,
            after: after && after.text,
          }))}
        />
      )}
    </Section>
  );
}
