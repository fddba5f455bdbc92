// What a build is and may do, as both its review and its page show it.
import { ShieldAlert, ShieldCheck } from 'lucide-react';
import {
  type JsonObject,
  describeImplementations,
  describePermissions,
  describeTrust,
  escapeLine,
  formatCommand,
  getTrustLabel,
} from '../../harness/format/index.ts';
import type { PluginBuild, PluginView } from '../../harness/service/index.ts';
import { Badge, type Look, effectLooks } from '../ui/badge.tsx';
import { Box, BoxRow, Panel } from '../ui/panel.tsx';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { Facts } from '../ui/values.tsx';

const trustLook = (build: PluginBuild): Look => ({
  ...(build.sandboxed ? { tone: 'good', icon: ShieldCheck } : { tone: 'warn', icon: ShieldAlert }),
  label: getTrustLabel(build),
});

/** An agent may run a sandboxed plugin in its process form. */
export const trustFor = ({ build, agents }: PluginView, agentId: string) =>
  trustLook({
    ...build,
    sandboxed: agents.some(({ id, fullRights }) => id === agentId && !fullRights),
  });

export function Trust({ build }: { build: PluginBuild }) {
  const { label, ...look } = trustLook(build);
  return <Notice {...look} title={label} text={describeTrust(build)} />;
}

export function Description({ build: { description } }: { build: PluginBuild }) {
  return (
    description && (
      <p className="prose">
        <Text>{description}</Text>
      </p>
    )
  );
}

export function BuildFacts({ build, config }: { build: PluginBuild; config?: JsonObject }) {
  const permissions = Object.entries(describePermissions(build, config));
  return (
    <>
      <Panel title="Permissions">
        <Facts>
          {Object.fromEntries(
            permissions.map(([kind, grants]) => [kind, grants.map(escapeLine).join('\n')]),
          )}
        </Facts>
      </Panel>
      <Panel title="Build">
        <Facts>
          {{
            'Runs as': describeImplementations(build),
            Command: build.command && <code>{escapeLine(formatCommand(build.command))}</code>,
            'SHA-256': <code>{build.digest}</code>,
          }}
        </Facts>
      </Panel>
      <Panel title="Tools" note={build.tools.length === 0 ? 'Its bundle lists none.' : undefined}>
        {build.tools.length > 0 && (
          <Box>
            {build.tools.map(({ name, description, effect }, index) => (
              <BoxRow
                key={index}
                title={<Text>{name}</Text>}
                note={description && <Text>{description}</Text>}
              >
                <Badge {...effectLooks[effect]} />
              </BoxRow>
            ))}
          </Box>
        )}
      </Panel>
    </>
  );
}
