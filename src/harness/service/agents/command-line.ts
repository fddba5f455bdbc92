// Converts between a typed command line and a config's argv. No shell is involved.
import { homedir } from 'node:os';
import { parse } from 'shell-quote';
import { ReinsError } from '../../util/errors.ts';

const createShellSyntaxError = (token: string) =>
  new ReinsError(
    'invalid_input',
    `No shell runs the command, so it cannot use ${token}. To pass it on as it is, put it in single quotes.`,
  );

export function parseCommandLine(line: string): string[] {
  const rejectVariable = (name: string) => {
    throw createShellSyntaxError(`$${name}`);
  };
  const escape = process.platform === 'win32' ? '^' : '\\';
  return parse(line, rejectVariable, { escape }).map((token) => {
    if (typeof token === 'string') return token.replace(/^~(?=$|[/\\])/, () => homedir());
    if ('pattern' in token) return token.pattern;
    throw createShellSyntaxError('op' in token ? token.op : '#');
  });
}

/** The inverse of `parseCommandLine`. */
export const formatCommandLine = (argv: string[]) =>
  argv
    .map((token) =>
      /^[\w@%+=:,./-]+$/.test(token) ? token : `'${token.replaceAll("'", `'"'"'`)}'`,
    )
    .join(' ');
