// The commands under `reins plugin`.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { OutputOptions } from '../output.ts';
import { command, filled, json, repeated, createAction } from './declare.ts';

const loadPluginInstalled = () => import('../commands/plugin-installed.ts');
const loadPluginBuild = () => import('../commands/plugin-build.ts');

function parsePair(text: string, before: [string, string][] = []): [string, string][] {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('It must be a name, then "=", then a value.');
  return [...before, [text.slice(0, at), text.slice(at + 1)]];
}

function addInstalledPluginCommands(plugin: Command): void {
  plugin.commandsGroup('Install and manage:');
  const onPlugin = (name: string, description: string, examples: string[]) =>
    command(plugin, name, description, examples)
      .argument('<id>', "the plugin's id", filled)
      .addOption(json());

  command(plugin, 'add', 'Review a bundle, then install it or upgrade to it', [
    'dist/example.echo-0.1.0.reins-plugin',
    'weather.mcpb --review',
    'weather.mcpb --yes --digest "$REVIEWED_SHA256"',
  ])
    .argument('<file>', 'a .reins-plugin or an .mcpb', filled)
    .option('--yes', 'install without asking; needed when there is no terminal')
    .option('--review', 'show the review, and install nothing')
    .option('--digest <sha256>', 'refuse a file with any other digest', filled)
    .addOption(json())
    .action(createAction(loadPluginInstalled, 'add'));

  command(plugin, 'list', 'List the installed plugins', ['', `--json | jq '.[].build.id'`])
    .addOption(json())
    .action(createAction(loadPluginInstalled, 'list'));

  onPlugin('configure', "Show or change a plugin's settings", [
    'acme.tickets',
    'acme.tickets --set baseUrl=https://tickets.example.com --set pageSize=50',
    'acme.tickets --secret-ref token=TICKETS_TOKEN --unset pageSize',
  ])
    .option('--set <name=value>', 'give a setting: text as it is, anything else as JSON', parsePair)
    .option(
      '--secret-ref <name=variable>',
      'take a secret from this environment variable',
      parsePair,
    )
    .option('--unset <name>', "return a setting, or a secret's variable, to its default", repeated)
    .action(createAction(loadPluginInstalled, 'configure'));

  onPlugin('enable', 'Let new runs use a plugin again', ['example.echo']).action(
    async (id: string, options: OutputOptions) =>
      (await loadPluginInstalled()).setEnabled(id, true, options),
  );

  onPlugin('disable', 'Keep new runs from using a plugin', ['example.echo']).action(
    async (id: string, options: OutputOptions) =>
      (await loadPluginInstalled()).setEnabled(id, false, options),
  );

  onPlugin('rollback', 'Return to an earlier build, or end a link', [
    'example.echo',
    'example.echo --to 0.1.0',
  ])
    .option('--to <version>', 'the version (default: the one used last)', filled)
    .action(createAction(loadPluginInstalled, 'rollBack'));

  onPlugin('remove', 'Forget a plugin and its settings; runs that have it go on', [
    'example.echo',
  ]).action(createAction(loadPluginInstalled, 'remove'));
}

const onProject: typeof command = (...args) =>
  command(...args)
    .argument('[dir]', "the plugin's folder", filled, '.')
    .addOption(json());

function addAuthoringCommands(plugin: Command): void {
  plugin.commandsGroup('Write a plugin:');

  command(plugin, 'new', "Make a plugin's folder, with one source file and one tool", [
    'example.echo',
    'acme.git --runtime process',
  ])
    .argument('<id>', 'the name of the plugin, its folder and its first tool', filled)
    .addOption(
      new Option('--runtime <kind>', 'build sandboxed Wasm, a Node process, or both')
        .choices(['multi', 'wasm', 'process'])
        .default('multi'),
    )
    .addOption(json())
    .action(createAction(() => import('../commands/plugin-new.ts'), 'newPlugin'));

  onProject(plugin, 'check', 'Build every implementation, and compare their descriptors', [
    '',
    'example.echo',
  ]).action(createAction(loadPluginBuild, 'checkPlugin'));

  onProject(plugin, 'dev', 'Build a plugin and call it, behind the same boundary as in a run', [
    `--tool example.echo --arguments-json '{"text":"hello"}' --implementation all --watch`,
    '--operation catalog',
    String.raw`--operation execute --request-json '{"name":"example.echo","arguments_json":"{\"text\":\"hello\"}"}'`,
  ])
    .addOption(
      new Option('--implementation <kind>', '"auto" prefers Wasm; "all" compares the outputs')
        .choices(['auto', 'wasm', 'process', 'all'])
        .default('auto'),
    )
    .addOption(
      new Option('--operation <name>', 'default: execute if a tool is named').choices([
        'catalog',
        'execute',
      ]),
    )
    .option('--tool <name>', 'the tool to call', filled)
    .option('--arguments-json <json>', 'its arguments (default: {})')
    .addOption(
      new Option('--request-json <json>', 'the same as {"name", "arguments_json"}').conflicts([
        'tool',
        'argumentsJson',
      ]),
    )
    .option('--config-json <json>', "the plugin's configuration")
    .option(
      '--secret <name=variable>',
      'take a secret from this environment variable; repeatable',
      (value, earlier?: string[]) => [...(earlier ?? []), value],
    )
    .option('--watch', 'build and call again whenever the source changes')
    .option('--yes', 'let "all" and --watch repeat a write tool without asking')
    .action(createAction(() => import('../commands/plugin-dev.ts'), 'develop'));

  onProject(plugin, 'link', 'Let real runs use a plugin under development', [
    'example.echo',
  ]).action(createAction(loadPluginBuild, 'linkPlugin'));

  onProject(plugin, 'pack', 'Write the verified bundle dist/<id>-<version>.reins-plugin', [
    '',
    'example.echo',
  ]).action(createAction(loadPluginBuild, 'packPlugin'));
}

export function addPluginCommands(program: Command): void {
  program.commandsGroup('Plugins:');
  const plugin = command(program, 'plugin', 'Write, pack and install plugins', [
    'new example.echo',
    'pack example.echo',
    'add example.echo/dist/example.echo-0.1.0.reins-plugin',
  ]);
  addInstalledPluginCommands(plugin);
  addAuthoringCommands(plugin);
}
