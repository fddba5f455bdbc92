import './thread.css';
import { SendHorizontal } from 'lucide-react';
import { useRef, useState } from 'react';
import type { RunView } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { useLaunch } from '../data/run-actions.ts';
import { Button } from '../ui/button.tsx';
import { keyLabel, useKey } from '../ui/keys.ts';
import { Notice } from '../ui/states.tsx';
import { hasEnded } from './standing.ts';

/** A child run is driven only by its parent, a revert has no model, and an unknown write must be resolved first. */
export const takesFollowUp = ({ run, archive }: RunView) =>
  hasEnded(run) && !(archive ?? run.parent ?? run.reverts ?? run.damage) && run.waits.length === 0;

/** Continues the thread of a run that has ended, and goes to the new run. */
export function Composer({ runId }: { runId: string }) {
  const field = useRef<HTMLTextAreaElement>(null);
  const [text, setText] = useState('');
  const send = useLaunch(() => call('run.followUp', { runId, text }));
  const submit = () => text.trim() && !send.isPending && send.mutate();
  useKey('m', () => field.current?.focus());
  return (
    <div className="composer">
      {send.error && <Notice tone="bad" text={send.error.message} />}
      <div className="actions field">
        <textarea
          ref={field}
          aria-label="Follow-up"
          placeholder="Follow up. The agent remembers this run."
          value={text}
          onChange={({ target }) => setText(target.value)}
          onKeyDown={(event) => {
            if (event.nativeEvent.isComposing) return;
            if (event.key === 'Escape') event.currentTarget.blur();
            if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
            // A card above may have the same keys.
            event.stopPropagation();
            submit();
          }}
        />
        <Button
          icon={SendHorizontal}
          busy={send.isPending}
          disabled={!text.trim()}
          onPress={submit}
        >
          Send <kbd aria-hidden>{keyLabel(text ? 'mod+enter' : 'm')}</kbd>
        </Button>
      </div>
    </div>
  );
}
