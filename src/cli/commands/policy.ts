import { type Replay, loadAgent } from '../../harness/runtime/index.ts';
import type { ReplayedCall, Ruling } from '../../harness/runtime/entries/runs.ts';
import {
  describeInvocation,
  describeReplay,
  escapeLine,
  formatCount,
  rulingLabels,
} from '../../harness/format/index.ts';
import { printNote, printResult } from '../output.ts';
import { type SessionOptions, withSession } from '../session.ts';
import { headed, lines, paint, paragraphs, section, shortId } from '../terminal/layout.ts';

interface PolicyTestOptions extends SessionOptions {
  config: string;
  all?: boolean;
}

const UNCHANGED_TO_SHOW = 20;
const COLOURS = { allow: 'green', ask: 'yellow', deny: 'red' } as const;

const rulingText = ({ action }: Ruling) => paint(COLOURS[action], rulingLabels[action]);

function callTable(calls: ReplayedCall[]): string {
  const rows = calls.map((call) => [
    shortId(call.runId),
    rulingText(call.was),
    rulingText(call.now),
    describeInvocation(call) + paint('dim', ` · ${escapeLine(call.now.why)}`),
  ]);
  return calls.length > 0 ? headed(['RUN', 'THEN', 'NOW', 'CALL'], rows) : '';
}

function replayText({ calls, counts }: Replay, all: boolean | undefined): string {
  const same = calls.slice(counts.changed, counts.changed + UNCHANGED_TO_SHOW);
  const more = counts.calls - counts.changed - same.length;
  const [allowed, asked, denied] = [counts.allow, counts.ask, counts.deny].map((n) =>
    formatCount(n),
  );
  return paragraphs([
    section('Changed', callTable(calls.slice(0, counts.changed))),
    section(
      'Unchanged',
      lines([callTable(same), more > 0 && paint('dim', `and ${formatCount(more)} more`)]),
    ),
    lines([
      describeReplay(counts),
      counts.calls > 0
        ? `Under this config: ${allowed} allowed, ${asked} asked, ${denied} denied.`
        : !all && "Add --all to use other agents' runs.",
    ]),
  ]);
}

export async function testPolicy(options: PolicyTestOptions): Promise<void> {
  const agent = await loadAgent(options.config);
  const replay = await withSession(options, ({ runtime, store }) =>
    runtime.testPolicy(agent, { store, among: options.all ? 'all' : undefined }),
  );
  printResult(options, replay, () => replayText(replay, options.all));
  for (const { why } of replay.skipped) printNote(`reins: left out: ${escapeLine(why)}`);
}
