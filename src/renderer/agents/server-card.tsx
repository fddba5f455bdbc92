import { useState } from 'react';
import type { CheckedTool, Effect, ServerView } from '../../harness/service/index.ts';
import { escapeLine, formatCount } from '../../harness/format/index.ts';
import { call } from '../data/bridge.ts';
import { useSubmit } from '../data/submit.ts';
import { Button } from '../ui/button.tsx';
import { Check, Choices } from '../ui/choices.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { Field, formText } from '../ui/form.tsx';
import { Box, BoxRow } from '../ui/panel.tsx';
import { Code, Text } from '../ui/text.tsx';
import { editAgent } from './edit-agent.ts';
import { Findings, useTest } from './findings.tsx';

interface Props {
  agentId: string;
  server: ServerView;
}

const EFFECTS = [
  { value: 'off', label: 'Off' },
  { value: 'read', label: 'Read' },
  { value: 'write', label: 'Write' },
] as const;
/** More rows than this would slow the window. The filter reaches the rest. */
const MOST_SHOWN = 200;
const FILTER_FROM = 20;

function Tools({ agentId, server, listed }: Props & { listed: CheckedTool[] }) {
  const { binding, discover } = server;
  const [filter, setFilter] = useState('');
  const configured = new Map(server.tools.map((tool) => [tool.remoteName, tool]));
  const known = new Map(listed.map((tool) => [tool.remoteName ?? tool.name, tool]));
  const names = [...new Set([...known.keys(), ...configured.keys()])];
  /** For an unused tool with no entry, it is the name that enabling the tool gives it. */
  const getRuleName = (remoteName: string) => {
    const tool = known.get(remoteName);
    return (
      configured.get(remoteName)?.name ?? (tool?.effect ? tool.name : `${binding}.${remoteName}`)
    );
  };
  const matching = names.filter((name) =>
    `${getRuleName(name)} ${name}`.toLowerCase().includes(filter.toLowerCase()),
  );
  const shown = matching.slice(0, MOST_SHOWN);
  const suggested = shown.filter((name) => known.get(name)?.readOnlyHint && !configured.has(name));
  const set = (remoteNames: string[], effect: Effect | null) =>
    editAgent(agentId, { type: 'effect', binding, remoteNames, effect });

  return (
    <>
      <p className="muted small">
        A read runs without asking and may run twice. A write is put on record first, and is never
        repeated. Policy rules use the names that start each row.
        {known.size === 0 && ' Test the server to see all of its tools.'}
      </p>
      {names.length >= FILTER_FROM && (
        <input
          className="input"
          aria-label="Filter tools"
          placeholder="Filter tools"
          value={filter}
          onChange={({ target }) => setFilter(target.value)}
        />
      )}
      {suggested.length > 0 && (
        <BoxRow
          title={`The server says that ${suggested.length} of these only read`}
          note="Reins cannot check that. Accept it only from a server that you trust."
        >
          <Button onPress={() => set(suggested, 'read')}>Set as reads</Button>
        </BoxRow>
      )}
      <ul className="server-tools" aria-label={`Tools of ${binding}`}>
        {shown.map((name) => {
          const { description, readOnlyHint } = known.get(name) ?? {};
          const ruleName = getRuleName(name);
          return (
            <li key={name}>
              <BoxRow
                title={
                  <>
                    <code>
                      <Text>{ruleName}</Text>
                    </code>
                    {!`.${ruleName}`.endsWith(`.${name}`) && (
                      <span className="hint muted small">
                        <Text>{`the server's ${name}`}</Text>
                      </span>
                    )}
                    {readOnlyHint && <span className="hint muted small">claims to only read</span>}
                  </>
                }
                note={
                  description && (
                    <span className="clip" title={description}>
                      <Text>{description}</Text>
                    </span>
                  )
                }
              >
                <Choices<Effect | 'off'>
                  label={`Effect of ${escapeLine(name)}`}
                  value={configured.get(name)?.effect ?? (discover ? 'write' : 'off')}
                  options={EFFECTS}
                  onChange={(effect) => set([name], effect === 'off' ? null : effect)}
                />
              </BoxRow>
            </li>
          );
        })}
      </ul>
      {matching.length > shown.length && (
        <p className="muted small">
          Filter to reach the other {formatCount(matching.length - shown.length, 'tool')}.
        </p>
      )}
      <Check
        checked={discover}
        onChange={(on) => editAgent(agentId, { type: 'discover', binding, discover: on })}
      >
        Offer every tool that you have not set, new ones too, as a write
      </Check>
    </>
  );
}

function RemoveServer({ agentId, server: { binding }, close }: Props & { close: () => void }) {
  const remove = () => call('agents.edit', { agentId, edit: { type: 'remove-server', binding } });
  return (
    <FormDialog
      title={`Remove ${binding}?`}
      description="New runs of this agent will not have its tools. Its keys stay in Settings."
      submit="Remove"
      kind="danger"
      onCancel={close}
      {...useSubmit(remove, close, 'agents')}
    />
  );
}

function EditServer({ agentId, server, close }: Props & { close: () => void }) {
  const { binding, target, local } = server;
  const save = (form: FormData) =>
    call('servers.retarget', { agentId, binding, target: formText(form, 'target') });
  return (
    <FormDialog
      wide
      title={`Edit ${binding}`}
      description="Its variables, keys and tools stay as they are. The config file has the rest."
      submit="Save"
      onCancel={close}
      {...useSubmit(save, close, 'agents')}
    >
      <Field label={local ? 'Command' : 'Address'}>
        <input name="target" required pattern=".*\S.*" defaultValue={target} />
      </Field>
    </FormDialog>
  );
}

export function ServerCard({ folderId, ...props }: Props & { folderId?: string }) {
  const { binding, target, local, discover, tools } = props.server;
  const [dialog, setDialog] = useState<'edit' | 'remove'>();
  const close = () => setDialog(undefined);
  const test = useTest({ agentId: props.agentId, binding, folderId }, target);
  const [finding] = test.findings;
  const listed = finding?.tools ?? [];
  const count = (effect: Effect) =>
    formatCount(tools.filter((tool) => tool.effect === effect).length, effect);
  const set = `${count('read')}, ${count('write')}`;
  const summary = discover
    ? tools.length > 0
      ? `${set}, and the rest as writes`
      : 'all as writes'
    : set;
  return (
    <section aria-label={`Server ${binding}`}>
      <Box>
        <BoxRow
          title={binding}
          note={
            <code>
              <Text>{target}</Text>
            </code>
          }
        >
          <Button kind="quiet" onPress={() => setDialog('remove')}>
            Remove
          </Button>
          <Button onPress={() => setDialog('edit')}>Edit</Button>
          <Button busy={test.busy} onPress={test.start}>
            Test
          </Button>
        </BoxRow>
        <Findings facts={test.facts} />
        {finding && local && (
          <Disclosure
            key={`log ${finding.ok}`}
            summary="What it wrote to stderr"
            startsOpen={!finding.ok && Boolean(finding.log)}
          >
            {finding.log ? <Code>{finding.log}</Code> : <p className="muted">Nothing.</p>}
          </Disclosure>
        )}
        <Disclosure
          key={`tools ${listed.length > 0}`}
          startsOpen={listed.length > 0}
          summary={
            <>
              Tools <span className="muted">{summary}</span>
            </>
          }
        >
          <Tools {...props} listed={listed} />
        </Disclosure>
      </Box>
      {dialog === 'edit' && <EditServer {...props} close={close} />}
      {dialog === 'remove' && <RemoveServer {...props} close={close} />}
    </section>
  );
}
