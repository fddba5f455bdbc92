// `reins plugin check`, `pack` and `link`: each builds every declared implementation first.
import path from 'node:path';
import { escapeLine } from '../../harness/format/index.ts';
import { type Build, buildPlugin, linkedFolder } from '../../plugin-sdk/build/build.ts';
import { pack } from '../../plugin-sdk/build/pack.ts';
import { type Project, loadProject } from '../../plugin-sdk/build/project.ts';
import { type OutputOptions, printResult } from '../output.ts';
import { excerpt, lines, paint, paragraphs, section, table } from '../terminal/layout.ts';
import { withPlugins } from './plugin-installed.ts';

function builtText({ implementations }: Project, { descriptor }: Build): string {
  const tools = descriptor.tools.map(({ name, effect, description }) => [
    name,
    effect,
    excerpt(description, 70),
  ]);
  const agreement = implementations.length > 1 ? ', which give the same descriptor' : '';
  return paragraphs([
    `${paint('green', '✓')} ${descriptor.id} ${descriptor.version} builds as ${implementations.join(' and ')}${agreement}.`,
    section('Tools', table(tools)),
  ]);
}

export async function checkPlugin(dir: string, options: OutputOptions): Promise<void> {
  const project = await loadProject(dir);
  await using build = await buildPlugin(project);
  const { implementations } = project;
  printResult(options, { ...build.descriptor, implementations }, () => builtText(project, build));
}

export async function packPlugin(dir: string, options: OutputOptions): Promise<void> {
  const project = await loadProject(dir);
  await using build = await buildPlugin(project);
  const packed = await pack(project, build);
  const { id, version } = build.descriptor;
  const file = escapeLine(path.relative('', packed.file));
  printResult(options, { id, version, implementations: project.implementations, ...packed }, () =>
    paragraphs([
      builtText(project, build),
      lines([
        packed.created ? `Packed and verified ${file}.` : `${file} already holds this build.`,
        paint('dim', `SHA-256 ${packed.digest}`),
      ]),
    ]),
  );
}

export async function linkPlugin(dir: string, options: OutputOptions): Promise<void> {
  const project = await loadProject(dir);
  await using build = await buildPlugin(project);
  const linked = await withPlugins((plugins) => plugins.link(linkedFolder(project)));
  const { id } = build.descriptor;
  printResult(options, linked, () =>
    paragraphs([
      builtText(project, build),
      lines([
        `Linked as under development. An agent opts in with "plugins": [{ "id": "${id}" }].`,
        'Each new run takes the last build by `reins plugin check`, `dev` or `pack`.',
        !linked.build.sandboxed && paint('yellow', 'It runs with your full rights.'),
      ]),
    ]),
  );
}
