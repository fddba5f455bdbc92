import type { ReactNode } from 'react';
import type { RuleProblem } from '../../harness/service/index.ts';
import { Notice } from '../ui/states.tsx';

const NOTICES = [
  { severity: 'error', tone: 'bad', title: 'A policy rule stops the launch' },
  { severity: 'warning', tone: 'warn', title: 'Check the policy rules' },
] as const;

/** `children` are buttons, repeated in each notice. */
export function RuleProblems(props: { problems: RuleProblem[]; children?: ReactNode }) {
  return NOTICES.map(({ severity, ...notice }) => {
    const text = props.problems
      .flatMap((problem) => (problem.severity === severity ? problem.message : []))
      .join('\n');
    return (
      text && (
        <Notice key={severity} {...notice} text={text}>
          {props.children}
        </Notice>
      )
    );
  });
}
