import { constants, createReadStream, open } from 'node:fs';
import { stat } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import { promisify } from 'node:util';

const PIPE_TIMEOUT_SECONDS = 30;

/**
 * Opens a path that may be a named pipe, as `<(command)` is. A blocking read of a pipe that has no
 * writer would hold a thread of the pool forever, so a pipe is polled, and fails after a timeout.
 */
export async function openReadStream(file: string): Promise<Readable> {
  if (!(await stat(file)).isFIFO()) return createReadStream(file);
  const { Socket } = await import('node:net');
  const fd = await promisify(open)(file, constants.O_RDONLY | constants.O_NONBLOCK);
  const pipe = new Socket({ fd, readable: true, writable: false });
  const message = `is a pipe that did not end within ${PIPE_TIMEOUT_SECONDS} s`;
  const timer = setTimeout(() => pipe.destroy(new Error(message)), PIPE_TIMEOUT_SECONDS * 1000);
  return pipe.once('close', () => clearTimeout(timer));
}
