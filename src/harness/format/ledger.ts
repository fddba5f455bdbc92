import type { LedgerEntry } from '../journal/ledger-types.ts';
import { describeAuthority, invocationStateLabels } from './invocation.ts';
import { escapeLine } from './escape.ts';

/** "approved by ana, with edits", "denied by policy". Empty for an undecided write. */
export function describeDecider(entry: LedgerEntry): string {
  const { authority, originalArguments, deniedBy, state, code } = entry;
  if (deniedBy !== null) return `denied by ${escapeLine(deniedBy)}`;
  if (state === 'rejected')
    return `denied by ${code === 'hook_denied' ? "the application's hook" : 'policy'}`;
  return authority ? describeAuthority(authority) + (originalArguments ? ', with edits' : '') : '';
}

/** "Succeeded", "In flight", "Not sent". */
export function describeOutcome({ state, sent }: LedgerEntry): string {
  if (state === 'pending') return sent ? 'In flight' : 'Not sent yet';
  if (state === 'rejected') return 'Denied';
  return sent || state === 'awaiting_approval' ? invocationStateLabels[state] : 'Not sent';
}

/** "reported by the tool", "reported by ana". Empty while there is no outcome. */
export function describeReporter({ reportedBy, resolvedBy }: LedgerEntry): string {
  return reportedBy
    ? `reported by ${resolvedBy === null ? 'the tool' : escapeLine(resolvedBy)}`
    : '';
}
