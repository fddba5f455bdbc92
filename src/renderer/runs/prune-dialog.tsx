import { useState } from 'react';
import { formatCount } from '../../harness/format/index.ts';
import { call } from '../data/bridge.ts';
import { useFreshData } from '../data/queries.ts';
import { useRested } from '../data/rested.ts';
import { useSubmit } from '../data/submit.ts';
import { closeOverlay } from '../shell/commands.ts';
import { toast } from '../shell/toasts.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Field } from '../ui/form.tsx';
import { Mentions } from '../ui/mentions.tsx';
import { Loading, Notice } from '../ui/states.tsx';

const DAY_MS = 86_400_000;

export function PruneDialog() {
  const [days, setDays] = useState(90);
  // The moment is fixed, so that no run grows old enough after the list was shown.
  const [openedAt] = useState(Date.now);
  const listedDays = useRested(days, 300);
  const before = openedAt - listedDays * DAY_MS;
  const { data, error } = useFreshData('runs.prune', { before, dryRun: true });
  const prune = useSubmit(
    () => call('runs.prune', { before, dryRun: false }),
    ({ deleted, kept, errors: [firstError] }) => {
      closeOverlay();
      const rest = kept.total > 0 ? `, and kept ${formatCount(kept.total)}` : '';
      const text = `Deleted ${formatCount(deleted.total, 'run')}${rest}`;
      toast(firstError ? { tone: 'bad', text: `${text}. ${firstError}` } : { tone: 'good', text });
    },
    'index',
  );
  const listed = listedDays === days ? data : undefined;
  const count = listed?.deleted.total;
  return (
    <FormDialog
      wide
      title="Prune old runs"
      description="Their journals, artifacts and ledger entries are deleted for good. A run stays if it has not ended, or has a write whose outcome is not known."
      submit={count ? `Delete ${formatCount(count, 'run')}` : 'Delete'}
      kind="danger"
      {...prune}
      disabled={!count}
      error={prune.error ?? error?.message}
      onCancel={closeOverlay}
    >
      <Field label="Days since a run last changed">
        <input
          type="number"
          required
          min={0}
          max={3660}
          defaultValue={days}
          onChange={({ target }) => target.validity.valid && setDays(target.valueAsNumber)}
        />
      </Field>
      {!listed && !error && <Loading text="Reading runs…" />}
      {count === 0 && <Notice tone="neutral" text="No run that can be deleted is that old." />}
      {listed && <Mentions title="To delete" {...listed.deleted} />}
      {listed && <Mentions title="Old enough, but must stay" {...listed.kept} />}
    </FormDialog>
  );
}
