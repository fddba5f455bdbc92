import { isLoopback } from '../config/fields.ts';

/** Whether the URL has no credentials and is https, or plain http on loopback. */
export function isAllowedUrl({ protocol, hostname, username, password }: URL): boolean {
  if (username || password) return false;
  return protocol === 'https:' || (protocol === 'http:' && isLoopback(hostname));
}

/** `hosts` holds patterns from the manifest and origins from settings. */
export function isHostGranted(hosts: string[], url: URL): boolean {
  if (!isAllowedUrl(url)) return false;
  const authorities = [url.host];
  if (!url.port) authorities.push(`${url.host}:${url.protocol === 'https:' ? 443 : 80}`);
  return hosts.some((host) =>
    host.startsWith('*.')
      ? authorities.some((authority) => authority.endsWith(host.slice(1)))
      : host === url.origin || authorities.includes(host),
  );
}
