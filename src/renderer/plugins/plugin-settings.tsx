import { FolderOpen, KeyRound } from 'lucide-react';
import { useRef, useState } from 'react';
import {
  type Field as Setting,
  type Json,
  type JsonObject,
  formatSetting,
  getFieldTitle,
  listFormFields,
  toConfigNumbers,
} from '../../harness/format/index.ts';
import type { PluginView } from '../../harness/service/index.ts';
import { call } from '../data/bridge.ts';
import { useSubmit } from '../data/submit.ts';
import { KEY_SOURCES, lacksValue, useWhereKeysGo } from '../settings/key-wording.ts';
import { reportError } from '../shell/toasts.tsx';
import { Button } from '../ui/button.tsx';
import { FormDialog } from '../ui/dialog.tsx';
import { Field, formText } from '../ui/form.tsx';
import { Box, BoxRow, Panel } from '../ui/panel.tsx';
import { Control, contentOf, controlName, labelOf } from '../ui/schema-form.tsx';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';

/** What the system's dialog should pick for this setting, if it holds paths. */
function pathKind({ name, schema }: Setting, { build }: PluginView) {
  if (build.permissions.folders.some(({ setting }) => setting === name)) return 'directory';
  const { format } = (schema.items ?? schema) as { format?: Json };
  return format === 'directory' || format === 'file' ? format : undefined;
}

function SettingField(props: { setting: Setting; index: number; plugin: PluginView }) {
  const { setting, index, plugin } = props;
  const row = useRef<HTMLDivElement>(null);
  const kind = pathKind(setting, plugin);
  const fill = (path: string | null) => {
    const list = row.current?.querySelector('textarea');
    const input = row.current?.querySelector('input');
    if (path && list) list.value = `${list.value.trimEnd()}\n${path}`.trimStart();
    if (path && input) input.value = path;
  };
  return (
    <div ref={row} className="plugin-setting">
      <Control
        // A required setting may be left for each agent to give.
        field={{ ...setting, required: false }}
        value={plugin.settings.config[setting.name]}
        name={controlName(index)}
        label={<Text>{labelOf(setting)}</Text>}
      />
      {kind && (
        <Button
          icon={FolderOpen}
          onPress={() => void call('plugins.choosePath', { kind }).then(fill, reportError)}
        >
          Choose…
        </Button>
      )}
    </div>
  );
}

function Configure({ plugin, close }: { plugin: PluginView; close: () => void }) {
  const { build, keys } = plugin;
  const settings = listFormFields({ schema: build.configSchema });
  const whereKeysGo = useWhereKeysGo();
  const initialContent = useRef<JsonObject>(undefined);
  const captureInitialContent = (control: HTMLInputElement | null) => {
    if (control?.form) initialContent.current ??= contentOf(settings, new FormData(control.form));
  };
  const save = (form: FormData) => {
    const entered = toConfigNumbers(contentOf(settings, form));
    const config: JsonObject = {};
    for (const { name, schema } of settings) {
      const matches = (other?: Json) => JSON.stringify(entered[name]) === JSON.stringify(other);
      // A control may alter what it shows, such as a line break, so an unedited one keeps the stored value.
      const stored = plugin.settings.config[name];
      const edited = matches(schema.default) ? undefined : entered[name];
      const value = matches(initialContent.current?.[name]) ? stored : edited;
      if (value !== undefined) config[name] = value;
    }
    const secrets = build.secrets.flatMap(({ name }) => {
      const value = formText(form, `secret-${name}`).trim();
      return value ? [[name, value] as const] : [];
    });
    return call('plugins.configure', {
      pluginId: build.id,
      config,
      secrets: Object.fromEntries(secrets),
    });
  };
  return (
    <FormDialog
      wide
      title={`Configure ${build.id}`}
      description={`New runs use these settings, unless their agent gives its own. ${build.secrets.length > 0 ? whereKeysGo : ''}`}
      submit="Save"
      onCancel={close}
      {...useSubmit(save, close, 'plugins')}
    >
      {settings.map((setting, index) => (
        <SettingField key={setting.name} setting={setting} index={index} plugin={plugin} />
      ))}
      <input ref={captureInitialContent} type="hidden" />
      {build.secrets.map(({ name, description, optional }) => {
        const source = keys[name] ?? 'missing';
        const label = labelOf({ name, required: !optional, schema: { description } });
        return (
          <Field key={name} label={<Text>{label}</Text>}>
            <input
              name={`secret-${name}`}
              type="password"
              autoComplete="off"
              // The environment comes first, so a value given here would never be used.
              disabled={source === 'environment'}
              placeholder={KEY_SOURCES[source]}
            />
          </Field>
        );
      })}
    </FormDialog>
  );
}

export function PluginSettings({ plugin }: { plugin: PluginView }) {
  const [editing, setEditing] = useState(false);
  const { build, keys, settingsFault } = plugin;
  const settings = listFormFields({ schema: build.configSchema });
  const hasAny = settings.length + build.secrets.length > 0;
  if (!hasAny && !settingsFault) return null;
  const missing = build.secrets
    .filter(
      ({ name, optional }) => !optional && lacksValue({ name, source: keys[name] ?? 'missing' }),
    )
    .map(({ name }) => name);
  return (
    <Panel title="Settings" actions={<Button onPress={() => setEditing(true)}>Configure</Button>}>
      {settingsFault && <Notice tone="warn" text={settingsFault} />}
      {missing.length > 0 && (
        <Notice tone="warn" icon={KeyRound} text={`No value is set for ${missing.join(', ')}.`} />
      )}
      {hasAny && (
        <Box>
          {settings.map((setting) => (
            <BoxRow
              key={setting.name}
              title={<Text>{getFieldTitle(setting)}</Text>}
              note={<Text>{formatSetting(setting, plugin.settings.config)}</Text>}
            />
          ))}
          {build.secrets.map(({ name, variable }) => (
            <BoxRow
              key={name}
              title={<Text>{name}</Text>}
              note={`${KEY_SOURCES[keys[name] ?? 'missing']} · ${variable}`}
            />
          ))}
        </Box>
      )}
      {editing && <Configure plugin={plugin} close={() => setEditing(false)} />}
    </Panel>
  );
}
