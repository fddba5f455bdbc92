// The ledger is a view over the journals: one entry for each write that a model asked for.
import path from 'node:path';
import { findCommandByBinding } from '../config/command-config.ts';
import type { Config } from '../config/config.ts';
import { detectFileServer, normalizeServerPath } from '../config/file-servers.ts';
import type { Authority } from '../journal/records.ts';
import type { Invocation, RunReport, RunSummary } from '../journal/report.ts';
import { getTarget } from '../format/invocation.ts';
import type { LedgerEntry } from '../journal/ledger-types.ts';

export type { LedgerEntry };

/** Joins the source and the destination of a move. */
export const TARGET_SEPARATOR = ' → ';

/** Whether the write was sent, or may have been. */
export const wasSent = ({ code, sentAt, unknown }: Invocation) =>
  code !== 'not_sent' && (sentAt ?? unknown) !== undefined;

function buildLedgerEntry(
  run: RunSummary,
  write: Invocation,
  directory: string | null,
): LedgerEntry {
  const { code, decision, resolution, unknown, output } = write;
  const sent = wasSent(write);
  // The journal records `unknown` too, once the run is recovered.
  const state = sent && run.interrupted && write.state === 'pending' ? 'unknown' : write.state;
  const hasOutcome = state === 'succeeded' || state === 'failed';
  const reportedBy = sent && hasOutcome ? (resolution ? 'operator' : 'tool') : null;
  const approval: Authority | null =
    decision?.action === 'approved' ? { by: 'operator', operator: decision.operator } : null;
  const refusal = !sent && typeof output === 'string' ? output : undefined;
  return {
    runId: run.id,
    invocationId: write.id,
    step: write.step,
    at: write.sentAt ?? unknown?.at ?? write.endedAt ?? write.askedAt ?? run.updatedAt,
    agent: run.agent,
    fingerprint: run.fingerprint,
    tool: write.tool,
    target: getWriteTarget(write),
    directory,
    arguments: write.arguments,
    originalArguments: write.originalArguments ?? null,
    sent,
    authority: write.authority ?? approval,
    deniedBy: decision?.action === 'denied' ? decision.operator : null,
    state,
    code: code ?? null,
    reportedBy,
    resolvedBy: (reportedBy && resolution?.operator) ?? null,
    note: resolution?.note ?? decision?.reason ?? unknown?.message ?? refusal ?? null,
    ...(run.damage && { damage: run.damage.message }),
  };
}

function getWriteTarget({ changes, originalArguments, sentAt, arguments: args }: Invocation) {
  // Until an edited write is sent, its preview is still that of the model's version.
  const previewed = originalArguments && sentAt === undefined ? undefined : changes;
  return previewed?.map(({ target }) => target).join(TARGET_SEPARATOR) || (getTarget(args) ?? null);
}

type LedgerSource = Pick<RunReport, 'run' | 'snapshot' | 'reboundConfig' | 'workingDir'> & {
  invocations: Iterable<Invocation>;
  /** By invocation id: the servers when the write was sent, if the run was rebound afterwards. */
  earlierServers?: ReadonlyMap<string, Config['mcp']>;
};

function resolveDirectory(source: LedgerSource, write: Invocation): string | null {
  const { snapshot } = source;
  if (!snapshot) return null;
  const { workingDir = snapshot.workingDir, reboundConfig: config = snapshot.config } = source;
  const binding = snapshot.tools.find(({ name }) => name === write.tool)?.server?.binding;
  const servers = source.earlierServers?.get(write.id) ?? config.mcp;
  const server = servers.find((each) => each.binding === binding);
  const files = server && detectFileServer(server);
  const cwd = (server ?? findCommandByBinding(config, binding))?.cwd;
  return path.resolve(
    workingDir,
    files ? normalizeServerPath(files, workingDir, '.') : (cwd ?? '.'),
  );
}

/** In the model's order. A fork's inherited writes are entries of its original. */
export function ledgerOf(source: LedgerSource): LedgerEntry[] {
  return [...source.invocations]
    .filter((call) => call.effect === 'write' && !call.inherited && call.code !== 'unknown_tool')
    .map((write) => buildLedgerEntry(source.run, write, resolveDirectory(source, write)));
}
