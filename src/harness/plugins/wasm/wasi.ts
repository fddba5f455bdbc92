// The subset of WASI 0.2 that language runtimes link against, with an empty environment: no
// variables, arguments, input, terminal or directories. Output goes to the log.
import { randomBytes } from 'node:crypto';

const MAX_RANDOM_BYTES = 65_536;
const WRITABLE_BYTES = 65_536n;
const NS_PER_MS = 1e6;

const sleepCell = new Int32Array(new SharedArrayBuffer(4));
export const sleep = (ms: number): void => void Atomics.wait(sleepCell, 0, 0, ms);

export function getRandomBytes(length: number | bigint): Uint8Array {
  if (length > MAX_RANDOM_BYTES) throw new Error(`it asked for ${length} random bytes at once`);
  return randomBytes(Number(length));
}

const randomU64 = () => randomBytes(8).readBigUInt64LE();
const nowNs = () => BigInt(Math.floor(performance.now())) * BigInt(NS_PER_MS);

class Pollable {
  readonly #dueNs: bigint;

  constructor(dueNs = 0n) {
    this.#dueNs = dueNs;
  }

  get delayMs(): number {
    return Number(this.#dueNs - nowNs()) / NS_PER_MS;
  }

  ready(): boolean {
    return this.delayMs <= 0;
  }

  block(): void {
    while (!this.ready()) sleep(this.delayMs);
  }
}

function poll(list: Pollable[]): Uint32Array {
  list.reduce((first, item) => (item.delayMs < first.delayMs ? item : first)).block();
  return Uint32Array.from(list.keys().filter((index) => list[index]?.ready()));
}

class InputStream {
  read = () => ({ tag: 'err', val: { tag: 'closed' } });
  blockingRead = this.read;
  subscribe = () => new Pollable();
}

/** A resource type that is never instantiated. */
class StubResource {}

export function buildWasiImports(write: (text: string) => void): Record<string, object> {
  class OutputStream {
    readonly #decoder = new TextDecoder();
    checkWrite = () => WRITABLE_BYTES;
    write = (bytes: Uint8Array) => write(this.#decoder.decode(bytes, { stream: true }));
    blockingWriteAndFlush = this.write;
    flush = () => {};
    blockingFlush = this.flush;
    subscribe = () => new Pollable();
  }
  const returnNone = () => undefined;
  return {
    'wasi:cli/environment': {
      getEnvironment: () => [],
      getArguments: () => [],
      initialCwd: returnNone,
    },
    'wasi:cli/exit': {
      exit() {
        throw new Error('it exited');
      },
    },
    'wasi:cli/stdin': { getStdin: () => new InputStream() },
    'wasi:cli/stdout': { getStdout: () => new OutputStream() },
    'wasi:cli/stderr': { getStderr: () => new OutputStream() },
    'wasi:cli/terminal-input': { TerminalInput: StubResource },
    'wasi:cli/terminal-output': { TerminalOutput: StubResource },
    'wasi:cli/terminal-stdin': { getTerminalStdin: returnNone },
    'wasi:cli/terminal-stdout': { getTerminalStdout: returnNone },
    'wasi:cli/terminal-stderr': { getTerminalStderr: returnNone },
    'wasi:clocks/monotonic-clock': {
      now: nowNs,
      resolution: () => BigInt(NS_PER_MS),
      subscribeInstant: (ns: bigint) => new Pollable(ns),
      subscribeDuration: (ns: bigint) => new Pollable(nowNs() + ns),
    },
    'wasi:clocks/wall-clock': {
      now(ms = Date.now()) {
        return { seconds: BigInt(Math.floor(ms / 1000)), nanoseconds: (ms % 1000) * NS_PER_MS };
      },
      resolution: () => ({ seconds: 0n, nanoseconds: NS_PER_MS }),
    },
    'wasi:filesystem/preopens': { getDirectories: () => [] },
    'wasi:filesystem/types': {
      Descriptor: StubResource,
      DirectoryEntryStream: StubResource,
      filesystemErrorCode: returnNone,
    },
    'wasi:io/error': { Error: StubResource },
    'wasi:io/poll': { Pollable, poll },
    'wasi:io/streams': { InputStream, OutputStream },
    'wasi:random/random': { getRandomBytes, getRandomU64: randomU64 },
    'wasi:random/insecure': {
      getInsecureRandomBytes: getRandomBytes,
      getInsecureRandomU64: randomU64,
    },
    'wasi:random/insecure-seed': { insecureSeed: () => [randomU64(), randomU64()] },
  };
}
