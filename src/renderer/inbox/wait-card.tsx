import { useQuery } from '@tanstack/react-query';
import { ArrowUpRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { InboxItem, InvocationView, RunView } from '../../harness/service/index.ts';
import { useData } from '../data/queries.ts';
import { InSight } from '../run/in-sight.tsx';
import { ParentLink } from '../run/relatives.tsx';
import { navigate } from '../shell/navigation.ts';
import { Button } from '../ui/button.tsx';
import { DecisionGuard, useGuardSubject, useReplacementDelay } from '../ui/decision-guard.tsx';
import { Path } from '../ui/path.tsx';
import { Loaded } from '../ui/states.tsx';
import { Ago, Text } from '../ui/text.tsx';
import { Facts } from '../ui/values.tsx';
import { Approval } from './approval.tsx';
import { ChildWait } from './child-wait.tsx';
import { DirectoryWait } from './directory-wait.tsx';
import { InputForm } from './input-form.tsx';
import { invocationQuery } from './invocation-query.ts';
import { CloseDamaged, Message, Resume, TopUp } from './other-waits.tsx';
import { Stalled } from './stalled.tsx';
import { ToolChange } from './tool-change.tsx';
import { UnknownWrite } from './unknown-write.tsx';
import { waitLook } from './wait-look.ts';

interface Props {
  item: InboxItem;
  place: 'inbox' | 'run';
  /** Rows of the Inbox are selected. */
  selecting?: boolean;
  /** The previous card was removed by something other than the operator's own decision. */
  isReplacement: boolean;
}

function WithInvocation(props: {
  runId: string;
  invocationId: string;
  children: (view: InvocationView) => ReactNode;
}) {
  const query = useQuery(invocationQuery(props.runId, props.invocationId));
  useGuardSubject(query.data?.invocation);
  return <Loaded query={query}>{props.children}</Loaded>;
}

function Question({ item, view, place, selecting = false }: Props & { view: RunView }) {
  const { runId, wait } = item;
  const onCall = (invocationId: string, show: (call: InvocationView) => ReactNode) => (
    <WithInvocation runId={runId} invocationId={invocationId}>
      {show}
    </WithInvocation>
  );
  const explained = (answer: ReactNode) => (
    <>
      <p className="prose">
        <Text>{wait.detail}</Text>
      </p>
      {answer}
    </>
  );
  if ('budget' in wait) return explained(<TopUp run={view.run} budget={wait.budget} />);
  switch (wait.reason) {
    case 'approval_required':
      return onCall(wait.invocationId, (call) => (
        <Approval
          {...call}
          runId={runId}
          preamble={place === 'inbox' ? call.preamble : ''}
          selecting={selecting}
          warning={item.warning}
        />
      ));
    case 'unknown_write_outcome':
      return onCall(wait.invocationId, (call) => (
        <UnknownWrite {...call} runId={runId} checkable={wait.checkable} />
      ));
    case 'input_required':
      return onCall(wait.invocationId, ({ invocation }) => (
        <InputForm
          runId={runId}
          invocation={invocation}
          question={wait.question}
          byAgent={wait.byAgent}
        />
      ));
    case 'tool_changed':
      return explained(<ToolChange runId={runId} wait={wait} />);
    case 'failed':
    case 'context_overflow':
      return explained(<Stalled view={view} />);
    case 'directory_unavailable':
      return explained(<DirectoryWait runId={runId} wait={wait} />);
    case 'child_waiting':
      return <ChildWait runId={runId} chain={[wait.runId]} />;
    case 'paused':
      return explained(<Resume runId={runId} />);
    case 'damaged':
      return explained(<CloseDamaged runId={runId} />);
    case 'repeating':
    case 'solution_artifact_required':
    case 'linked_observed_action_and_verification_required':
    case 'observed_remote_branch_required':
      return explained(<Message runId={runId} />);
  }
}

function CardContent(props: Props) {
  const { item, place, isReplacement } = props;
  useReplacementDelay(isReplacement);
  const { runId } = item;
  const { icon: Icon, tone, label } = waitLook(item);
  const inInbox = place === 'inbox';
  return (
    <article className="wait-card" data-place={place} aria-label={label}>
      <header>
        <span className="tile" data-tone={tone}>
          <Icon />
        </span>
        <div className="grow">
          <h2 className="clip" title={label}>
            {label}
          </h2>
          <p className="muted clip">
            {item.agent && <Text>{`${item.agent} · `}</Text>}
            <Ago at={item.wait.since} />
          </p>
        </div>
        {inInbox && (
          <Button
            kind="quiet"
            icon={ArrowUpRight}
            keys="o"
            onPress={() => navigate({ screen: 'run', runId })}
          >
            Open run
          </Button>
        )}
      </header>
      <Loaded query={useData('run.get', { runId })}>
        {(view) => (
          <>
            {inInbox && (
              <Facts>
                {{
                  Goal: view.run.goal && (
                    <span className="clamp">
                      <Text>{view.run.goal}</Text>
                    </span>
                  ),
                  Parent: view.run.parent && <ParentLink runId={runId} />,
                  Folder: view.origin && <Path>{view.origin.snapshot.workingDir}</Path>,
                }}
              </Facts>
            )}
            <Question {...props} view={view} />
          </>
        )}
      </Loaded>
    </article>
  );
}

/** A wait and its possible answers. On a run's own screen, it omits what that screen shows. */
export function WaitCard(props: Props) {
  const content = <CardContent {...props} />;
  return (
    // `selecting` changes what the decision keys apply to.
    <DecisionGuard subject={props.selecting}>
      {props.place === 'run' ? <InSight>{content}</InSight> : content}
    </DecisionGuard>
  );
}
