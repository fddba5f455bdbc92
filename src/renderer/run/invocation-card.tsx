import type { ReactNode } from 'react';
import type { Invocation, InvocationBrief } from '../../harness/service/index.ts';
import {
  describeAskedBy,
  describeAuthority,
  formatCount,
  formatDuration,
} from '../../harness/format/index.ts';
import { useData } from '../data/queries.ts';
import { Findings } from '../inbox/evidence.tsx';
import { Badge, invocationLook } from '../ui/badge.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { Loaded } from '../ui/states.tsx';
import { Code, Text } from '../ui/text.tsx';
import { Facts, Section, Values } from '../ui/values.tsx';

/** Who or what settled the call's fate. */
function account(invocation: InvocationBrief): string | undefined {
  const { decision, resolution, authority, askedBy, state, refusal } = invocation;
  if (decision?.action === 'denied')
    return `denied by ${decision.operator}${decision.reason ? `: ${decision.reason}` : ''}`;
  if (resolution && state !== 'unknown') return `resolved by ${resolution.operator}`;
  const edited = invocation.edited ? 'edited and ' : '';
  if (authority) return edited + describeAuthority(authority);
  if (decision) return edited + describeAuthority({ by: 'operator', operator: decision.operator });
  if (state === 'awaiting_approval') return askedBy && describeAskedBy(askedBy);
  return refusal && `not sent: ${refusal}`;
}

function Details({ invocation }: { invocation: Invocation }) {
  const { sentAt, endedAt, authority, unknown, resolution, originalArguments, output } = invocation;
  return (
    <>
      <Facts>
        {{
          Effect: invocation.effect,
          Sent:
            sentAt && authority
              ? `${new Date(sentAt).toLocaleString()}, ${describeAuthority(authority)}`
              : 'No',
          Took: sentAt && endedAt && !unknown && formatDuration(endedAt - sentAt),
          Code: invocation.code,
          'No reply': unknown?.message,
          Verdict:
            resolution &&
            `${resolution.state}, by ${resolution.operator}${resolution.note ? `: ${resolution.note}` : ''}`,
          Id: <code>{invocation.id}</code>,
        }}
      </Facts>
      <Findings invocation={invocation} />
      <Section title="Arguments">
        <Values value={invocation.arguments} />
      </Section>
      {originalArguments && (
        <Section title="Before the edit">
          <Values value={originalArguments} />
        </Section>
      )}
      {output !== null && (
        <Section title="Result">
          <Values value={output} />
          {invocation.text && <Code>{invocation.text}</Code>}
        </Section>
      )}
    </>
  );
}

export function WholeInvocation(props: {
  runId: string;
  invocationId: string;
  children: (invocation: Invocation) => ReactNode;
}) {
  const { children, ...request } = props;
  return (
    <Loaded query={useData('run.invocation', request)}>
      {(view) => children(view.invocation)}
    </Loaded>
  );
}

/** What the tool says of its work, while it is at it. */
function CallProgress({ runId, invocationId }: { runId: string; invocationId: string }) {
  const report = useData('run.live', { runId }).data?.progress[invocationId];
  if (!report) return null;
  const { progress, total, message } = report;
  const amount = formatCount(progress) + (total ? ` of ${formatCount(total)}` : '');
  return (
    <span className="call-progress muted small">
      {total ? <progress aria-label="Progress" value={progress} max={total} /> : null}
      <span className="clip">
        <Text>{message ? `${amount} · ${message}` : amount}</Text>
      </span>
    </span>
  );
}

export function InvocationCard(props: {
  runId: string;
  call: InvocationBrief;
  inherited: boolean;
}) {
  const { runId, call, inherited } = props;
  const request = { runId, invocationId: call.id };
  return (
    <Disclosure
      boxed
      summary={
        <>
          <span className="grow">
            <span className="clip strong">{call.title}</span>
            <span className="clip muted small">
              <Text>
                {[call.tool, account(call), inherited && 'inherited'].filter(Boolean).join(' · ')}
              </Text>
            </span>
            {call.state === 'pending' && <CallProgress {...request} />}
          </span>
          <Badge {...invocationLook(call)} />
        </>
      }
    >
      <WholeInvocation {...request}>
        {(invocation) => <Details invocation={invocation} />}
      </WholeInvocation>
    </Disclosure>
  );
}
