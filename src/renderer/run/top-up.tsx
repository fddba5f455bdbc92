import { type ComponentType, Fragment, useState } from 'react';
import type { Budget, RunSummary } from '../../harness/service/index.ts';
import { budgetKeys, budgetLabels } from '../../harness/format/index.ts';
import { useAnswer } from '../data/run-actions.ts';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Field, formText } from '../ui/form.tsx';

/** The unit that an operator types, and its size in the budget's own. */
const UNITS: Record<keyof Budget, [name: string, size: number]> = {
  steps: ['Steps', 1],
  modelCalls: ['Model calls', 1],
  toolCalls: ['Tool calls', 1],
  tokens: ['Tokens', 1],
  elapsedMs: ['Minutes', 60_000],
  outputBytes: ['MiB', 2 ** 20],
  costUsd: ['Dollars', 1],
};

interface AmountProps {
  run: RunSummary;
  budget: keyof Budget;
  Label?: ComponentType<{ children: string }>;
}

/** It offers to double the limit. `topUpOf` reads it. */
export function AmountField({ run, budget, Label = Fragment }: AmountProps) {
  const [unit, size] = UNITS[budget];
  const isMoney = budget === 'costUsd';
  const limit = run.budgets.limits[budget] / size;
  return (
    <Field label={<Label>{`${unit} to add`}</Label>}>
      <input
        name="amount"
        type="number"
        required
        min={isMoney ? 0.01 : 1}
        step={isMoney ? 0.01 : 1}
        defaultValue={isMoney ? Math.max(limit, 0.01).toFixed(2) : Math.ceil(limit)}
      />
    </Field>
  );
}

export function topUpOf(form: FormData, budget: keyof Budget) {
  const amount = Number(formText(form, 'amount')) * UNITS[budget][1];
  return { type: 'top_up', amounts: { [budget]: amount } } as const;
}

/** Raises any budget before it is reached. The fullest one is offered first. */
export function TopUpEarly({ run }: { run: RunSummary }) {
  const [budget, choose] = useState<keyof Budget>();
  const answer = useAnswer(run.id);
  const { limits, used } = run.budgets;
  const limited = budgetKeys.filter((key) => limits[key] > 0);
  const fullness = (key: keyof Budget) => (used[key] ?? 0) / limits[key];
  return (
    <>
      <Button
        busy={answer.busy}
        onPress={() => choose(limited.toSorted((a, b) => fullness(b) - fullness(a))[0])}
      >
        Raise a limit
      </Button>
      {budget && (
        <FormDialog
          title="Top up a budget"
          description="This run gets more, and the agent's config stays as it is."
          submit="Top up"
          busy={false}
          onCancel={() => choose(undefined)}
          onSubmit={(form) => {
            choose(undefined);
            answer.send(topUpOf(form, budget), 'Topped up');
          }}
        >
          <div className="field-pair">
            <Field label="Budget">
              <select
                value={budget}
                onChange={({ target }) => choose(target.value as keyof Budget)}
              >
                {limited.map((key) => (
                  <option key={key} value={key}>
                    {budgetLabels[key]}
                  </option>
                ))}
              </select>
            </Field>
            <AmountField key={budget} run={run} budget={budget} />
          </div>
        </FormDialog>
      )}
    </>
  );
}
