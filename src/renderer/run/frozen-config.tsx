import { Lock } from 'lucide-react';
import type { Origin } from '../../harness/service/index.ts';
import { useData } from '../data/queries.ts';
import { effectLooks } from '../ui/badge.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { Path } from '../ui/path.tsx';
import { Loaded, Notice } from '../ui/states.tsx';
import { Code, Text } from '../ui/text.tsx';
import { Facts, Section, prettyJson } from '../ui/values.tsx';

function Frozen({ snapshot, event }: Origin) {
  const { config, tools, configPath, fingerprint } = snapshot;
  return (
    <div className="page">
      <Notice
        tone="neutral"
        icon={Lock}
        text="Frozen when the run began. Edits to the agent do not change it."
      />
      <Facts>
        {{
          File: configPath && <Path>{configPath}</Path>,
          Fingerprint: <code title={fingerprint}>{fingerprint.slice(0, 16)}</code>,
          Contract: config.profile.completion.mode.replaceAll('_', ' '),
          Instructions: config.profile.systemPrompt,
        }}
      </Facts>
      <Section title="Tools">
        {tools.length === 0 && <p className="muted">None</p>}
        {tools.map(({ name, effect, description }) => {
          const Icon = effectLooks[effect].icon;
          return (
            <div key={name} className="tool">
              <Icon className="muted" />
              <code>{name}</code>
              <span className="muted clip grow">
                <Text>{description}</Text>
              </span>
              <span className="muted">{effect}</span>
            </div>
          );
        })}
      </Section>
      <Disclosure boxed summary="Config as JSON">
        <Code>{prettyJson(config)}</Code>
      </Disclosure>
      <Disclosure boxed summary="Event as JSON">
        <Code>{prettyJson(event)}</Code>
      </Disclosure>
    </div>
  );
}

export function FrozenConfig({ runId }: { runId: string }) {
  return (
    <Loaded query={useData('run.origin', { runId })}>{(origin) => <Frozen {...origin} />}</Loaded>
  );
}
