// Runs before the plugin's source. stdout belongs to the protocol.
import { Console } from 'node:console';
import { getErrorMessage } from '../../harness/format/index.ts';
import { fetchThrough } from '../guest/fetch.ts';
import { host } from './host.ts';

globalThis.console = new Console(process.stderr);
globalThis.fetch = fetchThrough(host);

// Node's own report would quote a line of the bundle.
process.on('uncaughtException', (error: unknown) => {
  const report = (error instanceof Error && error.stack) || getErrorMessage(error);
  process.stderr.write(`${report}\n`, () => process.exit(1));
});
