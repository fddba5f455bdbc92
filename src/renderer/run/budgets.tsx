import type { Budget, RunSummary } from '../../harness/service/index.ts';
import { budgetKeys, budgetLabels, formatBudget, formatUsed } from '../../harness/format/index.ts';
import { Section } from '../ui/values.tsx';
import { isFinal } from './standing.ts';
import { TopUpEarly } from './top-up.tsx';

type Props = Pick<RunSummary, 'budgets'>;

export function BudgetMeter({ budgets, budget }: Props & { budget: keyof Budget }) {
  const used = budgets.used[budget];
  const limit = budgets.limits[budget];
  const label = budgetLabels[budget];
  return (
    <div className="budget" data-tone={limit > 0 && (used ?? 0) >= 0.8 * limit ? 'warn' : 'accent'}>
      <span className="muted">{label}</span>
      <span className="number">
        {formatUsed(budget, budgets)}
        {limit > 0 && <span className="muted"> of {formatBudget(budget, limit)}</span>}
      </span>
      {limit > 0 && <meter aria-label={label} value={used ?? 0} max={limit} />}
    </div>
  );
}

export function Budgets({ run, readOnly }: { run: RunSummary; readOnly: boolean }) {
  const { budgets, damage } = run;
  return (
    <Section title="Budgets">
      {budgetKeys.map((key) => (
        <BudgetMeter key={key} budgets={budgets} budget={key} />
      ))}
      {!isFinal(run) && !damage && !readOnly && <TopUpEarly run={run} />}
    </Section>
  );
}
