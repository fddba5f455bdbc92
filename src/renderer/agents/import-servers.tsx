import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import { formatCount } from '../../harness/format/index.ts';
import type { ImportPreview } from '../../harness/service/index.ts';
import { call, unwrap } from '../data/bridge.ts';
import { useSubmit } from '../data/submit.ts';
import { useWhereKeysGo } from '../settings/key-wording.ts';
import { Check } from '../ui/choices.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Box, BoxRow } from '../ui/panel.tsx';
import { Path } from '../ui/path.tsx';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { Section } from '../ui/values.tsx';

/** Reads a dropped file or, without one, a chosen file. */
export const useImportPreview = (agentId: string) =>
  useMutation({
    mutationFn: (file?: File) =>
      file
        ? window.reins.dropImport(agentId, file).then(unwrap)
        : call('import.choose', { agentId }),
  });

function Review({ preview, close }: { preview: ImportPreview; close: () => void }) {
  const { id: importId, file, servers, notes } = preview;
  const [bindings, setBindings] = useState(servers.map(({ binding }) => binding));
  const apply = useSubmit(() => call('import.apply', { importId, bindings }), close, 'agents');
  const told = (leftOut: boolean) =>
    notes
      .filter((note) => Boolean(note.leftOut) === leftOut)
      .map(({ server, text }) => (server ? `${server}: ${text}` : text));
  return (
    <FormDialog
      wide
      title="Import servers"
      description={`These commands will run on this computer, and the values shown are stored with every run, so read them first. Every tool starts as a write. ${useWhereKeysGo()}`}
      submit={`Import ${formatCount(bindings.length, 'server')}`}
      onCancel={close}
      {...apply}
    >
      <p className="muted small">
        From <Path>{file}</Path>
      </p>
      <Box>
        {servers.length === 0 && <p className="muted">None of its servers can be imported.</p>}
        {servers.map(({ binding, target, settings, secrets }) => (
          <BoxRow
            key={binding}
            title={
              <Check
                checked={bindings.includes(binding)}
                onChange={(on) =>
                  setBindings(
                    on ? [...bindings, binding] : bindings.filter((each) => each !== binding),
                  )
                }
              >
                {binding}
              </Check>
            }
            note={
              <>
                {[target, ...settings].map((line) => (
                  <p key={line}>
                    <code>
                      <Text>{line}</Text>
                    </code>
                  </p>
                ))}
                {secrets.map(({ name, given }) => (
                  <p key={name}>
                    {given
                      ? `${name} is kept as a key, and stays out of the config.`
                      : `It gets your key ${name}, which you are asked for if it is not set.`}
                  </p>
                ))}
              </>
            }
          />
        ))}
      </Box>
      {told(true).length > 0 && (
        <Notice tone="warn" title="Left out" text={told(true).join('\n')} />
      )}
      {told(false).length > 0 && (
        <Section title="Notes">
          <p className="small prose">
            <Text>{told(false).join('\n')}</Text>
          </p>
        </Section>
      )}
    </FormDialog>
  );
}

export function ImportServers({
  preview,
  close,
}: {
  preview: ReturnType<typeof useImportPreview>;
  close: () => void;
}) {
  if (preview.data) return <Review key={preview.data.id} preview={preview.data} close={close} />;
  return (
    <FormDialog
      wide
      title="Import servers"
      description="Choose another app’s MCP config, or drop it here. You see what it holds before anything is added, and the file is left as it is."
      submit="Choose a file"
      busy={preview.isPending}
      error={preview.error?.message}
      onSubmit={() => preview.mutate(undefined)}
      onCancel={close}
    >
      <Box>
        <BoxRow
          title="Claude Desktop"
          note="claude_desktop_config.json, which Settings › Developer › Edit Config shows"
        />
        <BoxRow title="Cursor" note=".cursor/mcp.json, in your home folder or a project" />
        <BoxRow
          title="VS Code"
          note=".vscode/mcp.json in a project, or the mcp.json in your profile"
        />
      </Box>
    </FormDialog>
  );
}
