import type { Granted } from '../../harness/runtime/entries/runs.ts';
import type { Grant } from '../../harness/runtime/index.ts';
import { describeGrant, describeInvocation } from '../../harness/format/index.ts';
import { excerpt, headed, localTime, section, shortId, table } from './layout.ts';

export function grantTable(grants: Grant[]): string {
  const rows = grants.map((grant) => [
    grant.id,
    excerpt(grant.agent, 24),
    excerpt(grant.operator, 24),
    grant.runId ? `run ${shortId(grant.runId)} ends` : localTime(grant.expiresAt ?? 0),
    describeGrant(grant),
  ]);
  return headed(['GRANT', 'AGENT', 'BY', 'UNTIL', 'ALLOWS'], rows);
}

export function releasesText({ releases }: Granted, dryRun: boolean): string {
  const rows = releases.map(({ runId, invocation }) => [
    `run ${shortId(runId)}`,
    describeInvocation(invocation),
  ]);
  return (
    section(dryRun ? 'It would release' : 'Released', table(rows)) || 'It covers no waiting call.'
  );
}
