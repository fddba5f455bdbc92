import { ArrowUpRight } from 'lucide-react';
import type { LedgerRow } from '../../harness/service/index.ts';
import { CallChanges } from '../changes/call-changes.tsx';
import { useData } from '../data/queries.ts';
import { OriginLink } from '../run/fork.tsx';
import { openRun } from '../run/view-state.ts';
import { type Look, invocationLook } from '../ui/badge.tsx';
import { Button } from '../ui/button.tsx';
import { Path } from '../ui/path.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Text, capitalise } from '../ui/text.tsx';
import { Facts, Section, Values } from '../ui/values.tsx';

export const rowLook = ({ state, sent, at, outcome }: LedgerRow): Look => ({
  ...invocationLook({ state, sentAt: sent ? at : undefined }),
  label: outcome,
});

export function LedgerDetail({ row }: { row: LedgerRow }) {
  const { runId, invocationId, title, authority } = row;
  const query = useData('run.invocation', { runId, invocationId });
  const { run } = useData('run.get', { runId }).data ?? {};
  return (
    // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- The keyboard must be able to scroll it.
    <article className="ledger-detail" aria-label={title} tabIndex={0}>
      <header className="actions">
        <h2 className="grow prose">{title}</h2>
        <Button
          kind="quiet"
          icon={ArrowUpRight}
          keys="o"
          onPress={() => openRun(runId, query.data?.position)}
        >
          Open run
        </Button>
      </header>
      {row.damage && <Notice tone="bad" title="Its run is damaged" text={row.damage} />}
      <Facts>
        {{
          Target: row.target,
          Directory: row.directory && <Path>{row.directory}</Path>,
          Goal: run?.goal && (
            <span className="clamp">
              <Text>{run.goal}</Text>
            </span>
          ),
          Reverts: run?.reverts && <OriginLink from={run.reverts.runId} inert={false} />,
          When: new Date(row.at).toLocaleString(),
          Call: `${row.tool} · ${row.agent} · step ${row.step}`,
          Authority: capitalise(row.decider),
          Grant: authority?.by === 'grant' && <code>{authority.grant}</code>,
          Outcome: [row.outcome, row.reporter].filter(Boolean).join(', '),
          Note: row.note,
          Config: <code title={row.fingerprint}>{row.fingerprint.slice(0, 16)}</code>,
        }}
      </Facts>
      <Loaded query={query}>
        {({ invocation }) => (
          <>
            <Section title={invocation.originalArguments ? 'Arguments, as edited' : 'Arguments'}>
              <Values value={invocation.arguments} />
            </Section>
            {invocation.originalArguments && (
              <Section title="As the model asked">
                <Values value={invocation.originalArguments} />
              </Section>
            )}
            {invocation.sentAt !== undefined && (
              <CallChanges title="The change that was sent" runId={runId} invocation={invocation} />
            )}
          </>
        )}
      </Loaded>
    </article>
  );
}
