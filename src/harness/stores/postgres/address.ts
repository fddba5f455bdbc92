import { ReinsError } from '../../util/errors.ts';

/** The URL without its password or parameters, for display and comparison. Throws if invalid. */
export function getDisplayAddress(url: string): string {
  const parsed = URL.parse(url);
  // An unescaped character in a password moves the remainder into the path, which is displayed.
  if (
    !parsed ||
    !/^postgres(ql)?:$/.test(parsed.protocol) ||
    /@/.test(parsed.pathname + parsed.hash)
  )
    throw new ReinsError(
      'invalid_input',
      'The store must be a URL such as postgres://user:password@host:5432/database, with any special characters in the password percent-encoded.',
    );
  if (parsed.search.includes('@') && !parsed.pathname) return getDisplayAddress('');
  const { protocol, username, host, pathname } = parsed;
  return `${protocol}//${username && `${username}@`}${host}${pathname}`;
}

/** For text that may echo a command line. */
export const maskPasswords = (text: string) =>
  text
    .replace(/(postgres(?:ql)?:\/+[^\s:@/]{0,200}:)\S{1,1000}@/gi, '$1…@')
    .replace(/(postgres(?:ql)?:\/\S{0,1000}?password=)[^\s&']*/gi, '$1…');
