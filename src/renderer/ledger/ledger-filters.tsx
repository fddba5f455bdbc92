import { create } from 'zustand';
import { invocationStateLabels } from '../../harness/format/index.ts';
import type { LedgerSearch } from '../../harness/service/index.ts';
import { AgentAndAgeFilters } from '../runs/filters.tsx';
import { Filter, SearchBar } from '../ui/filters.tsx';

const AUTHORITIES: Record<NonNullable<LedgerSearch['allowedBy']>, string> = {
  operator: 'An operator',
  grant: 'A grant',
  rule: 'A rule',
  mode: 'A policy mode',
};

/** It outlives the screen, so that coming back from a run finds the same list. */
export const useLedgerSearch = create<LedgerSearch>(() => ({}));

export function LedgerFilters({ onLeave }: { onLeave: () => void }) {
  const search = useLedgerSearch();
  const change = useLedgerSearch.setState;
  return (
    <SearchBar
      label="Search the ledger"
      placeholder="Search every write"
      text={search.text}
      onChange={(text) => change({ text })}
      onLeave={onLeave}
    >
      <Filter
        label="Outcome"
        any="Any outcome"
        value={search.state}
        options={Object.entries({ ...invocationStateLabels, rejected: 'Denied' })}
        onChange={(state) => change({ state })}
      />
      <Filter
        label="Allowed by"
        any="Any authority"
        value={search.allowedBy}
        options={Object.entries(AUTHORITIES)}
        onChange={(allowedBy) => change({ allowedBy })}
      />
      <AgentAndAgeFilters ageLabel="When" filter={search} onChange={change} />
    </SearchBar>
  );
}
