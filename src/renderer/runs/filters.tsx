import { create } from 'zustand';
import { escapeLine, runStateLabels } from '../../harness/format/index.ts';
import type { RunFilter } from '../../harness/service/index.ts';
import { useData } from '../data/queries.ts';
import { Filter, SearchBar } from '../ui/filters.tsx';

const STATUS_LABELS: Record<NonNullable<RunFilter['status']>, string> = {
  ...runStateLabels,
  interrupted: 'Interrupted',
  damaged: 'Damaged',
};
const AGES = { 1: 'Last 24 hours', 7: 'Last 7 days', 30: 'Last 30 days' };

/** It outlives the screen, so that coming back from a run finds the same list. */
export const useFilter = create<RunFilter>(() => ({}));

export const clearFilter = () => useFilter.setState({}, true);

type AgentAndAge = Pick<RunFilter, 'agent' | 'days'>;

export function AgentAndAgeFilters(props: {
  ageLabel: string;
  filter: AgentAndAge;
  onChange: (change: AgentAndAge) => void;
}) {
  const { ageLabel, filter, onChange } = props;
  const agents = useData('runs.agents').data ?? [];
  return (
    <>
      <Filter
        label="Agent"
        any="Any agent"
        value={filter.agent}
        options={agents.map((agent) => [agent, escapeLine(agent)])}
        onChange={(agent) => onChange({ agent })}
      />
      <Filter
        label={ageLabel}
        any="Any time"
        value={filter.days?.toString()}
        options={Object.entries(AGES)}
        onChange={(days) => onChange({ days: days ? Number(days) : undefined })}
      />
    </>
  );
}

export function Filters({ onLeave }: { onLeave: () => void }) {
  const filter = useFilter();
  return (
    <SearchBar
      label="Search runs"
      placeholder="Search goals, messages, arguments and results"
      text={filter.text}
      onChange={(text) => useFilter.setState({ text })}
      onLeave={onLeave}
    >
      <Filter
        label="State"
        any="Any state"
        value={filter.status}
        options={Object.entries(STATUS_LABELS)}
        onChange={(status) => useFilter.setState({ status })}
      />
      <AgentAndAgeFilters ageLabel="Started" filter={filter} onChange={useFilter.setState} />
    </SearchBar>
  );
}
