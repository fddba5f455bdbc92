import { findField } from '../../config/config-text.ts';
import { checkConfigText, loadChildren } from '../../config/document.ts';
import type { EditorProblem } from '../views.ts';
import type { RuleChecker } from './rule-checker.ts';

/** The problems of an editor's text: those of its syntax and schema or, if it has none, those of its rules. */
export async function findConfigProblems(
  text: string,
  ruleChecker: RuleChecker,
  agentsDirectory: string,
): Promise<EditorProblem[]> {
  const { value, problems } = checkConfigText(text);
  if (problems) return problems.map((problem) => ({ ...problem, severity: 'error' }));
  // A rule may name a called agent's tool, so the rules cannot be checked if that config is unreadable.
  const config = await loadChildren(value, agentsDirectory).catch(() => undefined);
  return (config ? ruleChecker.findProblems(config) : []).map(({ index, severity, message }) => {
    const { offset = 0, length = 1 } = findField(text, ['policy', 'rules', index]) ?? {};
    const lines = text.slice(0, offset).split('\n');
    return {
      message,
      severity,
      line: lines.length,
      column: offset - text.lastIndexOf('\n', offset),
      length,
    };
  });
}
