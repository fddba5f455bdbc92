import { RefreshCw } from 'lucide-react';
import { useState } from 'react';
import type { RunView } from '../../harness/service/index.ts';
import { useData } from '../data/queries.ts';
import { useRebind } from '../data/run-actions.ts';
import { Button } from '../ui/button.tsx';
import { Field } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';
import { FirstLabel } from './first-field.tsx';
import { Resume } from './other-waits.tsx';

const OWN_FILE = '';

/** A run whose model or server let it down. It can try again as it is, or over a corrected connection. */
export function Stalled({ view: { run, origin } }: { view: RunView }) {
  const [agentId, setAgentId] = useState(OWN_FILE);
  const agents = useData('agents.list').data ?? [];
  const rebind = useRebind(run.id);
  const file = origin?.snapshot.configPath?.split(/[\\/]/).at(-1);
  return (
    <>
      <p className="muted">
        Resume tries again as the run is. To correct its model or a server, change the config and
        resume with that. The run keeps its instructions, tools and policy.
      </p>
      <div className="field-pair">
        <Field label={<FirstLabel>Current config</FirstLabel>}>
          <select value={agentId} onChange={({ target }) => setAgentId(target.value)}>
            <option value={OWN_FILE}>{file ? `The run's own ${file}` : 'Choose an agent'}</option>
            {agents.map(({ id, name }) => (
              <option key={id} value={id}>
                {name} ({id})
              </option>
            ))}
          </select>
        </Field>
      </div>
      {rebind.error && <Notice tone="bad" text={rebind.error.message} />}
      <Resume runId={run.id}>
        <Button
          decides
          icon={RefreshCw}
          keys="u"
          busy={rebind.isPending}
          disabled={!file && !agentId}
          onPress={() => rebind.mutate(agentId || undefined)}
        >
          Resume with current config
        </Button>
      </Resume>
    </>
  );
}
