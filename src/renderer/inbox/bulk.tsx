import { useMutation, useQueries } from '@tanstack/react-query';
import { Check, X } from 'lucide-react';
import { useState } from 'react';
import { formatCount } from '../../harness/format/index.ts';
import type { InvocationView, RunView } from '../../harness/service/index.ts';
import { applyChange, holdingChanges, useData } from '../data/queries.ts';
import { DECISION_META, answerRun } from '../data/run-actions.ts';
import { toast } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { FormDialog, Modal } from '../ui/dialog.tsx';
import { useGuardSubject } from '../ui/decision-guard.tsx';
import { formText } from '../ui/form.tsx';
import { useKey } from '../ui/keys.ts';
import { Path } from '../ui/path.tsx';
import { Loaded } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { Values } from '../ui/values.tsx';
import { Consequences, DenialReason, Warnings } from './approval.tsx';
import { invocationQuery } from './invocation-query.ts';
import type { ApprovalItem, Selection } from './selection.ts';

/** The items are those that were selected when the review opened, whatever has arrived since. */
interface Review {
  type: 'approve' | 'deny';
  items: ApprovalItem[];
}

const WORDS = {
  approve: { verb: 'Approve', doing: 'Approving', done: 'Approved' },
  deny: { verb: 'Deny', doing: 'Denying', done: 'Denied' },
};

/** Each call gets a decision of its own, and one that is refused does not stop the rest. */
async function decide(
  { type, items }: Review,
  reason: string | undefined,
  onDealt: (count: number) => void,
): Promise<void> {
  const refusals: string[] = [];
  let decided = 0;
  for (const { runId, wait, call } of items) {
    const { invocationId } = wait;
    try {
      const answer = type === 'deny' ? { type, invocationId, reason } : { type, invocationId };
      if (!(await answerRun(runId, answer))) break;
      decided++;
    } catch (error) {
      refusals.push(`${call}: ${(error as Error).message}`);
    }
    onDealt(decided + refusals.length);
  }
  const { done } = WORDS[type];
  const summary = `${done} ${decided} of ${formatCount(items.length, 'call')}.`;
  if (decided === items.length)
    toast({ tone: 'good', text: `${done} ${formatCount(decided, 'call')}` });
  else toast({ tone: 'bad', text: [summary, ...refusals].join('\n') });
}

const folderOf = (view: RunView | undefined) => view?.origin?.snapshot.workingDir ?? '';

function Call({ item, view }: { item: ApprovalItem; view: InvocationView }) {
  const { invocation } = view;
  const run = useData('run.get', { runId: item.runId });
  // Not the whole view: a call that is decided elsewhere meanwhile is refused by the harness.
  useGuardSubject(invocation.changes);
  return (
    <>
      <div>
        <h3>{item.call}</h3>
        <p className="muted small">
          <Text>{`${item.agent} · ${invocation.tool} · `}</Text>
          <Path>{folderOf(run.data)}</Path>
        </p>
      </div>
      <Warnings invocation={invocation} warning={item.warning} />
      <Consequences runId={item.runId} {...view} />
      <Values value={invocation.arguments} />
    </>
  );
}

function ReviewDialog({ review, onClose }: { review: Review; onClose: () => void }) {
  const { type, items } = review;
  const [dealt, setDealt] = useState(0);
  const send = useMutation({
    meta: DECISION_META,
    mutationFn: (reason: string | undefined) =>
      holdingChanges(() => decide(review, reason, setDealt)),
    onSettled: () => applyChange({ type: 'index' }).then(onClose),
  });
  // Each answer changes its run, which would fetch and draw every listed call again.
  const listed = send.isIdle ? items : [];
  const queries = useQueries({
    queries: listed.map(({ runId, wait }) => invocationQuery(runId, wait.invocationId)),
  });
  if (!send.isIdle)
    return (
      <Modal
        title={`${WORDS[type].doing} ${formatCount(items.length, 'call')}`}
        description="Each gets a decision of its own."
        onCancel={() => {}}
      >
        <div className="form">
          <p className="actions muted">
            <progress aria-label="Calls decided" value={dealt} max={items.length} />
            {dealt} of {items.length}
          </p>
        </div>
      </Modal>
    );
  const action = `${WORDS[type].verb} ${formatCount(items.length, 'call')}`;
  return (
    <FormDialog
      shortcuts
      title={`${action}?`}
      description="The decision covers exactly what is listed here."
      submit={action}
      decisionSubject={review}
      kind={type === 'deny' ? 'danger' : 'primary'}
      // Nothing is decided before all of it is on the screen.
      busy={!queries.every(({ isSuccess }) => isSuccess)}
      onCancel={onClose}
      onSubmit={(form) => send.mutate(formText(form, 'reason').trim() || undefined)}
    >
      {/* oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- The arrows scroll it. */}
      <ol className="bulk-calls" aria-label="Calls" tabIndex={0}>
        {queries.map((query, index) => {
          const item = items[index] as ApprovalItem;
          return (
            <li key={item.key} className="section">
              <Loaded query={query}>{(view) => <Call item={item} view={view} />}</Loaded>
            </li>
          );
        })}
      </ol>
      {type === 'deny' && <DenialReason />}
    </FormDialog>
  );
}

/** While rows are selected, A and D are theirs. */
export function BulkBar({ selection: { items, clear } }: { selection: Selection }) {
  const [review, setReview] = useState<Review>();
  useKey(items.length > 0 ? 'escape' : undefined, clear);
  return (
    <>
      {items.length > 0 && (
        <section className="bulk-bar actions" aria-label="Selection">
          <output className="strong grow">{formatCount(items.length, 'call')} selected</output>
          <Button
            kind="primary"
            icon={Check}
            keys="a"
            onPress={() => setReview({ type: 'approve', items })}
          >
            Approve…
          </Button>
          <Button icon={X} keys="d" onPress={() => setReview({ type: 'deny', items })}>
            Deny…
          </Button>
          <Button kind="quiet" onPress={clear}>
            Clear <kbd aria-hidden>Esc</kbd>
          </Button>
        </section>
      )}
      {review && <ReviewDialog review={review} onClose={() => setReview(undefined)} />}
    </>
  );
}
