import type { Readable } from 'node:stream';
import type { Secrets } from '../../config/secrets.ts';

/**
 * Returns a function that yields the text after `stream` ends. Beyond `limit`, the middle is
 * omitted. Masking precedes truncation, so no secret is split.
 */
export function captureHeadAndTail(
  stream: Readable,
  limit: number,
  secrets: Secrets,
): () => string {
  // A failure is usually explained at the end.
  const headLimit = Math.floor(limit / 3);
  const tailLimit = limit - headLimit;
  let head = '';
  let tail = '';
  let length = 0;
  const masker = secrets.maskStream((text) => {
    const headCapacity = headLimit - head.length;
    head += text.slice(0, headCapacity);
    tail = (tail + text.slice(headCapacity)).slice(-tailLimit);
    length += text.length;
  });
  stream.setEncoding('utf8').on('data', (chunk: string) => masker.write(chunk));
  return () => {
    masker.end();
    const notice = length > limit ? `\n[${length - limit} characters are left out here.]\n` : '';
    return (head + notice + tail).toWellFormed();
  };
}
