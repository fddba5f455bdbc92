// What `reins check` found, for people.
import type { CheckedTool, Fact, Finding } from '../../harness/runtime/index.ts';
import { escapeLine, formatCount } from '../../harness/format/index.ts';
import { indent, lines, paint, paragraphs, quoted, section, table } from './layout.ts';

const LOG_LINES = 10;

const MARKS: Record<Fact['status'], string> = {
  passed: paint('green', 'ok'),
  warning: paint('yellow', 'note'),
  failed: paint('red', 'failed'),
};

const STANDINGS: Record<CheckedTool['standing'], string> = {
  allowed: 'runs unasked',
  asks: 'asks first',
  never: 'never allowed',
  disabled: 'disabled',
  unused: 'not in the config',
};

function factText({ status, text }: Fact): string[] {
  return [MARKS[status], escapeLine(text)];
}

function toolRow({ name, effect, standing, rules, readOnlyHint }: CheckedTool): string[] {
  const remarks = [
    rules.length > 0 && `depending on its arguments, see rule ${rules.join(', ')}`,
    readOnlyHint === true && effect !== 'read' && 'the server says that it only reads',
  ];
  return [
    escapeLine(name),
    effect ?? '',
    STANDINGS[standing],
    paint('dim', remarks.filter(Boolean).join('; ')),
  ];
}

function findingText({ kind, name, facts, tools, log }: Finding): string {
  const title = {
    config: 'Config',
    model: 'Model',
    server: 'Server',
    plugin: 'Plugin',
    command: 'Command',
  }[kind];
  const tail = log?.trimEnd().split('\n').slice(-LOG_LINES).join('\n');
  return section(
    `${title} ${escapeLine(name)}`,
    lines([
      table(facts.map(factText)),
      indent(table(tools.map(toolRow))),
      tail && `The end of its log:\n${indent(quoted(tail))}`,
    ]),
  );
}

export function findingsText(findings: Finding[]): string {
  const facts = findings.flatMap((finding) => finding.facts);
  const { failed = [], warning } = Object.groupBy(facts, ({ status }) => status);
  const well = warning
    ? paint('yellow', `Nothing failed. See ${formatCount(warning.length, 'note')} above.`)
    : paint('green', 'All is well.');
  return paragraphs([
    ...findings.map(findingText),
    failed.length > 0 ? paint('red', `${formatCount(failed.length, 'problem')}.`) : well,
  ]);
}
