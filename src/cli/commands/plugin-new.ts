import type { PluginRuntime } from '../../plugin-sdk/build/project.ts';
import { scaffold } from '../../plugin-sdk/build/scaffold.ts';
import { type OutputOptions, printResult } from '../output.ts';
import { paragraphs, section, shellWord } from '../terminal/layout.ts';

interface NewOptions extends OutputOptions {
  runtime: PluginRuntime;
}

export async function newPlugin(id: string, options: NewOptions): Promise<void> {
  const folder = await scaffold(id, options.runtime);
  const next = [
    `cd ${id}`,
    `reins plugin dev --tool ${id} --arguments-json ${shellWord('{"text":"hello"}')}`,
    'reins plugin pack',
  ];
  printResult(options, { id, folder, runtime: options.runtime }, () =>
    paragraphs([`Made ${id}. Its source is ${id}/plugin.ts.`, section('Next', next.join('\n'))]),
  );
}
