import { saveFile } from '../../harness/runtime/entries/files.ts';
import {
  type ImportNote,
  type ServerInput,
  addServers,
  buildConfigWithServers,
  importFile,
  listLiteralSettings,
  parseConfig,
  readDocument,
} from '../../harness/runtime/entries/config.ts';
import { ReinsError, escapeLine, formatCount } from '../../harness/format/index.ts';
import { type OutputOptions, inertJson, printNote, printResult } from '../output.ts';
import { lines, paragraphs, section, shellWord, table } from '../terminal/layout.ts';

interface ImportOptions extends OutputOptions {
  output?: string;
  force?: boolean;
  into?: string;
}

const NO_MODEL: ImportNote = {
  text: 'The provider is the offline fixture. Name your model there, then run reins check --config FILE.',
};

const notesText = (notes: ImportNote[]) =>
  lines(notes.map(({ server, text }) => escapeLine(server ? `${server}: ${text}` : text)));

function formatLiteralValues(server: ServerInput): string[] {
  const { binding, command, args = [], endpoint } = server;
  const target = endpoint ?? [command ?? '', ...args].map(shellWord).join(' ');
  return [`${binding}: ${target}`, ...listLiteralSettings(server).map((line) => `  ${line}`)].map(
    escapeLine,
  );
}

export async function importConfig(source: string, options: ImportOptions): Promise<void> {
  const { output, into } = options;
  const target = into === undefined ? undefined : { file: into, text: await readDocument(into) };
  const existing = target && parseConfig(target.text, target.file);
  const { servers, notes, secrets: found } = await importFile(source, { existing });
  const secrets = found.map(({ name, origin }) => ({ name, origin }));
  const leftOut = section('Left out', notesText(notes.filter((note) => note.leftOut)));
  if (servers.length === 0) {
    printNote(leftOut);
    throw new ReinsError('refused', `none of the servers in ${source} was imported.`);
  }

  const config = `${inertJson(buildConfigWithServers(servers))}\n`;
  if (target)
    await saveFile(target.file, addServers(target.text, servers, target.file), { overwrite: true });
  else if (output === undefined) process.stdout.write(config);
  else await saveFile(output, config, { overwrite: options.force });

  const remarks = [...notes.filter((note) => !note.leftOut), ...(target ? [] : [NO_MODEL])];
  const report = paragraphs([
    leftOut,
    section(
      'Values stored in the config and with every run',
      lines(servers.flatMap(formatLiteralValues)),
    ),
    section(
      'Secrets to set as environment variables',
      table(secrets.map(({ name, origin }) => [name, `from ${origin}`].map(escapeLine))),
    ),
    section('Notes', notesText(remarks)),
  ]);
  if (report) printNote(`${report}\n`);

  const file = into ?? output;
  if (file === undefined) return;
  const bindings = servers.map(({ binding }) => binding);
  printResult(options, { file, bindings, secrets, notes }, () =>
    escapeLine(
      `Saved ${formatCount(bindings.length, 'server')} in ${file}: ${bindings.join(', ')}.`,
    ),
  );
}
