import type { HttpError } from '../../harness/runtime/entries/plugin-protocol.ts';
import type { Host } from './host.ts';

const WITHOUT_BODY = [204, 205, 304];
const REDIRECTS = [301, 302, 303, 307, 308];

function fail({ message, tag = 'denied' }: Partial<HttpError>): never {
  throw Object.assign(new TypeError(message), { code: tag });
}

/**
 * The standard `fetch`, sent through the host. A signal counts only until the request goes out:
 * abandoning it later would throw away the one answer that says whether it acted.
 */
export function fetchThrough(host: Host): typeof fetch {
  return async (input, init) => {
    const request = new Request(input, init);
    const { method, url, redirect } = request;
    const body = new Uint8Array(await request.arrayBuffer());
    request.signal.throwIfAborted();
    const headers = [...request.headers];
    const answer = await host
      .fetch({ method, url, headers, body, followRedirects: redirect === 'follow' })
      .catch(fail);
    if (redirect === 'error' && REDIRECTS.includes(answer.status))
      throw new TypeError(`${url} answered with a redirect.`);
    const response = new Response(
      WITHOUT_BODY.includes(answer.status) ? null : new Uint8Array(answer.body),
      { status: answer.status, headers: answer.headers },
    );
    return Object.defineProperties(response, {
      url: { value: answer.url },
      redirected: { value: answer.url.split('#')[0] !== url.split('#')[0] },
    });
  };
}
