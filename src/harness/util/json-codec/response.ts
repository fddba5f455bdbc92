// Prepares an HTTP response for a library that calls `JSON.parse` on its messages.
import { rewriteMessageText } from './parse.ts';

const DATA_FIELD = 'data:';

/** Rewrites the data of each server-sent event as soon as its last line has arrived. */
function createEventTransform(dataPaths: RegExp): TransformStream<string, string> {
  let partialLine = '';
  let dataLines: string[] = [];
  let endedWithCarriageReturn = false;
  const rewriteLine = (line: string): string => {
    if (line.startsWith(DATA_FIELD)) {
      dataLines.push(line.slice(DATA_FIELD.length));
      return '';
    }
    if (line !== '' || dataLines.length === 0) return `${line}\n`;
    const data = rewriteMessageText(dataLines.join('\n'), dataPaths);
    dataLines = [];
    return `${DATA_FIELD}${data.replaceAll('\n', `\n${DATA_FIELD}`)}\n\n`;
  };
  return new TransformStream({
    transform(chunk, controller) {
      // A chunk boundary may split CRLF.
      const text = endedWithCarriageReturn ? chunk.replace(/^\n/, '') : chunk;
      endedWithCarriageReturn = chunk.endsWith('\r');
      const lines = text.split(/\r\n?|\n/);
      lines[0] = partialLine + lines[0];
      partialLine = lines.pop() ?? '';
      controller.enqueue(lines.map(rewriteLine).join(''));
    },
    // An unterminated event is forwarded unchanged.
    flush: (controller) =>
      controller.enqueue(dataLines.map((line) => `${DATA_FIELD}${line}\n`).join('') + partialLine),
  });
}

function createBodyTransform(dataPaths: RegExp): TransformStream<string, string> {
  let body = '';
  return new TransformStream({
    transform: (chunk) => void (body += chunk),
    flush: (controller) => controller.enqueue(rewriteMessageText(body, dataPaths)),
  });
}

/** Applies `rewriteMessageText` to the body or to each event of a successful response. */
export function rewriteResponse(response: Response, dataPaths: RegExp): Response {
  const { body, ok, status, headers } = response;
  if (!body || !ok) return response;
  const isEventStream = headers.get('content-type')?.toLowerCase().startsWith('text/event-stream');
  const createTransform = isEventStream ? createEventTransform : createBodyTransform;
  const rewritten = body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(createTransform(dataPaths))
    .pipeThrough(new TextEncoderStream());
  return new Response(rewritten, { status, headers });
}
