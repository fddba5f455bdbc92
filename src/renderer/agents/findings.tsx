import { useQuery } from '@tanstack/react-query';
import { CircleAlert, CircleCheck, TriangleAlert } from 'lucide-react';
import type { Fact, Request } from '../../harness/service/index.ts';
import { queryFor } from '../data/queries.ts';
import { Text } from '../ui/text.tsx';

const LOOKS = {
  passed: { tone: 'good', Icon: CircleCheck },
  warning: { tone: 'warn', Icon: TriangleAlert },
  failed: { tone: 'bad', Icon: CircleAlert },
} as const;

/** Runs only on `start`. A result is dropped when `subject`, the thing that was tested, changes. */
export function useTest(request: Request<'agents.test'>, subject: unknown) {
  const { queryKey, queryFn } = queryFor('agents.test', request);
  const test = useQuery({
    queryKey: [...queryKey, subject] as unknown as typeof queryKey,
    queryFn,
    enabled: false,
  });
  const findings = (!test.error && test.data) || [];
  const facts: Fact[] = test.error
    ? [{ status: 'failed', text: test.error.message }]
    : findings.flatMap((finding) => finding.facts);
  return { findings, facts, busy: test.isFetching, start: () => void test.refetch() };
}

export function Findings({ facts }: { facts: Fact[] }) {
  if (facts.length === 0) return null;
  return (
    <ul className="findings" aria-label="Last test" aria-live="polite">
      {facts.map(({ status, text }, index) => {
        const { tone, Icon } = LOOKS[status];
        return (
          <li key={index}>
            <Icon className="toned" data-tone={tone} aria-label={status} />
            <span className="grow prose">
              <Text>{text}</Text>
            </span>
          </li>
        );
      })}
    </ul>
  );
}
