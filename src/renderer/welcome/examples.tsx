import './welcome.css';
import {
  BadgeCheck,
  FileText,
  Hand,
  LoaderCircle,
  type LucideIcon,
  Play,
  ShieldBan,
  Unplug,
} from 'lucide-react';
import { call } from '../data/bridge.ts';
import { useData } from '../data/queries.ts';
import { useLaunch } from '../data/run-actions.ts';
import { reportError } from '../shell/toasts.tsx';
import { Path } from '../ui/path.tsx';
import { Notice } from '../ui/states.tsx';

const ICONS: Record<string, LucideIcon> = {
  approval: Hand,
  'verified-write': BadgeCheck,
  'refused-write': ShieldBan,
  'lost-reply': Unplug,
};

export function Examples() {
  const examples = useData('examples.list').data ?? [];
  const folder = useData('app.folders').data?.examples;
  const launch = useLaunch((exampleId: string) => call('examples.launch', { exampleId }));
  const reveal = () => void call('app.reveal', { folder: 'examples' }).catch(reportError);
  return (
    <>
      <div className="examples">
        {examples.map(({ id, title, description }) => {
          const Icon = ICONS[id] ?? FileText;
          const starting = launch.isPending && launch.variables === id;
          return (
            <button
              key={id}
              type="button"
              disabled={launch.isPending}
              onClick={() => launch.mutate(id)}
            >
              <span className="tile" data-tone="accent">
                <Icon />
              </span>
              <span className="grow">
                <span className="strong clip">{title}</span>
                <span className="muted">{description}</span>
              </span>
              {starting ? <LoaderCircle className="spin" /> : <Play className="muted" />}
            </button>
          );
        })}
      </div>
      {launch.error && (
        <Notice tone="bad" title="The example did not start" text={launch.error.message} />
      )}
      {folder && (
        <p className="muted small">
          The examples work offline with a scripted model, and write only in{' '}
          <button type="button" className="link" onClick={reveal}>
            <Path>{folder}</Path>
          </button>
          .
        </p>
      )}
    </>
  );
}
