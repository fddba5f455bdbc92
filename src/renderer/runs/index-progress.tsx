import { DatabaseZap } from 'lucide-react';
import { formatCount } from '../../harness/format/index.ts';
import { useData } from '../data/queries.ts';
import { Notice } from '../ui/states.tsx';

export function IndexProgress() {
  const progress = useData('index.status').data?.progress;
  if (!progress) return null;
  const { done, total } = progress;
  return (
    <Notice
      tone="neutral"
      icon={DatabaseZap}
      text={`Reading run folders: ${formatCount(done)} of ${formatCount(total)}. Older runs and their waits are still to come.`}
    >
      <progress aria-label="Runs read" value={done} max={total} />
    </Notice>
  );
}
