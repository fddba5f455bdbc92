import { ReinsError } from '../../harness/format/index.ts';
import { milliseconds } from '../duration.ts';
import { printResult } from '../output.ts';
import { type OneRunOptions, type SessionOptions, withSession } from '../session.ts';
import { grantTable, releasesText } from '../terminal/grant-text.ts';
import { paragraphs } from '../terminal/layout.ts';

interface GrantOptions extends OneRunOptions {
  invocationId: string;
  argument?: string[];
  for?: string;
  dryRun?: boolean;
}

function globsOf(pairs: string[]): Record<string, string> {
  const globs = new Map<string, string>();
  for (const pair of pairs) {
    const [, name, glob] = /^([^=]+)=(.+)$/s.exec(pair) ?? [];
    if (!name || !glob)
      throw new ReinsError('invalid_input', `--argument: "${pair}" is not NAME=GLOB`);
    if (globs.has(name))
      throw new ReinsError('invalid_input', `--argument: ${name} is given twice`);
    globs.set(name, glob);
  }
  return Object.fromEntries(globs);
}

export async function grant(options: GrantOptions): Promise<void> {
  const { runId, invocationId, dryRun = false } = options;
  const until =
    options.for === undefined ? 'run_ends' : Date.now() + milliseconds(options.for, '--for');
  const request = {
    invocationId,
    arguments: globsOf(options.argument ?? []),
    until,
    dryRun,
  } as const;
  const granted = await withSession(options, ({ runtime, store }) =>
    runtime.grant(runId, request, { store }),
  );
  printResult(options, { dryRun, ...granted }, () =>
    paragraphs([
      dryRun ? 'Nothing is granted yet.' : 'The grant is recorded. This command sent nothing.',
      grantTable([granted.grant]),
      releasesText(granted, dryRun),
      !dryRun && granted.releases.length > 0 && 'Each run goes on with: reins resume --run-id ID',
    ]),
  );
}

export async function list(options: SessionOptions): Promise<void> {
  const grants = await withSession(options, ({ runtime, store }) => runtime.grants({ store }));
  printResult(options, grants, () =>
    grants.length > 0 ? grantTable(grants) : 'There are no standing grants.',
  );
}

export async function revoke(options: SessionOptions & { grantId: string }): Promise<void> {
  const revoked = await withSession(options, ({ runtime }) => runtime.revoke(options.grantId));
  printResult(options, revoked, () => `Grant ${revoked.id} is revoked. Such calls ask again.`);
}
