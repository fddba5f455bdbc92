import { Client } from '@modelcontextprotocol/client';
import ms from 'ms';
import manifest from '../../../../package.json' with { type: 'json' };
import { toMs } from '../../config/fields.ts';
import type { ServerConfig } from '../../config/server-config.ts';
import { systemClock } from '../../util/clock.ts';
import { getErrorMessage, ReinsError } from '../../util/errors.ts';
import { toText, type Json } from '../../util/json.ts';
import type { Server, ServerContext } from '../../config/tool.ts';
import { type Connection, callOnce } from './call.ts';
import { Catalog } from './catalog.ts';
import { toListedTools } from './descriptors.ts';
import { FormRouter } from './elicitation.ts';
import { Handshake } from './handshake.ts';
import { parseHttpFailure } from './http-failure.ts';
import { NO_LIBRARY_TIMEOUT } from './link.ts';
import { ServerLog } from './server-log.ts';
import { acquireStartSlot } from './start-limiter.ts';

/** The lower bound of the timeout for starting and listing, which is otherwise the call timeout. */
const MIN_START_TIMEOUT_MS = 20_000;
/** How `env` and shells exit when they cannot find a program, such as a script's interpreter. */
const NOT_FOUND = 'exited with code 127';
const CANCELLED = 'the start was cancelled';

const getStartTimeoutMs = (config: ServerConfig) =>
  Math.max(toMs(config.timeout), MIN_START_TIMEOUT_MS);

function createClient(forms: FormRouter, log: ServerLog): Client {
  const client = new Client(
    { name: manifest.name, version: manifest.version },
    // With `autoFulfill`, the library would resend the call itself.
    { capabilities: { elicitation: { form: {} } }, inputRequired: { autoFulfill: false } },
  );
  client.setRequestHandler('elicitation/create', (request) => forms.answer(request));
  client.setNotificationHandler('notifications/message', ({ params: { level, data = '' } }) =>
    log.append('protocol', `${level}: ${toText(data as Json)}\n`),
  );
  return client;
}

function createServer(
  config: ServerConfig,
  connection: Connection,
  catalog: Catalog,
  forms: FormRouter,
): Server {
  const { link, log } = connection;
  return {
    get tools() {
      return catalog.descriptors;
    },
    get listed() {
      return toListedTools(catalog.listed);
    },
    process: link.process,
    get connected() {
      return link.open;
    },
    async refresh(effect, signal) {
      if (catalog.isStaleFor(effect))
        await catalog.list({ signal, timeout: getStartTimeoutMs(config) });
    },
    async call(name, call) {
      const tool = { name, inputSchema: catalog.listed.get(name)?.inputSchema ?? {} };
      const outcome = await forms.run(call, (route) => callOnce(connection, tool, call, route));
      // The session may have expired, which the next listing detects.
      if (outcome.state !== 'succeeded' && !link.process) catalog.invalidate();
      return outcome;
    },
    log: () => log.text(),
    async close() {
      await link.stop();
    },
  };
}

function getConnectionAdvice(errorMessage: string, config: ServerConfig): string {
  const hasPath =
    config.inheritEnv.includes('PATH') || 'PATH' in config.env || 'PATH' in config.envRefs;
  return errorMessage === NOT_FOUND && !hasPath
    ? '. It was given no PATH, so try "inheritEnv": ["PATH"]'
    : '';
}

/** Starts or connects to a server and lists its tools. On failure, stops its process. */
export async function connectServer(
  config: ServerConfig,
  context: ServerContext,
  log = new ServerLog(context.mask),
): Promise<Server> {
  const { binding, serverId } = config;
  const { mask } = context;
  const release = config.transport === 'stdio' ? await acquireStartSlot(context.signal) : undefined;
  const deadline = new AbortController();
  const cancelTimer = systemClock.after(getStartTimeoutMs(config), () => deadline.abort());
  const signal = AbortSignal.any([deadline.signal, ...(context.signal ? [context.signal] : [])]);
  const forms = new FormRouter();
  const handshake = new Handshake(() => createClient(forms, log), signal);
  try {
    signal.throwIfAborted();
    const { client, link } = await handshake.run(config, context, log);
    const name = client.getServerVersion()?.name;
    if (serverId && name !== serverId)
      throw new Error(`it calls itself ${JSON.stringify(name)}, not "${serverId}" (serverId)`);
    const catalog = new Catalog(client, config);
    await catalog.list({ signal, timeout: NO_LIBRARY_TIMEOUT });
    const connection = { binding, client, link, log, mask, timeoutMs: toMs(config.timeout) };
    return createServer(config, connection, catalog, forms);
  } catch (error) {
    const errorMessage = parseHttpFailure(error, mask)?.message ?? handshake.link?.closeReason;
    let cause = errorMessage
      ? `it ${errorMessage}${getConnectionAdvice(errorMessage, config)}`
      : getErrorMessage(error);
    if (deadline.signal.aborted)
      cause = `it was not ready within ${ms(getStartTimeoutMs(config), { long: true })}`;
    else if (signal.aborted) cause = CANCELLED;
    await handshake.link?.stop();
    const verb = config.transport === 'stdio' ? 'started' : 'used';
    const message = mask(`The server "${binding}" could not be ${verb}: ${cause}.`);
    throw new ReinsError('server_unavailable', log.withTail(message));
  } finally {
    cancelTimer();
    release?.();
  }
}
