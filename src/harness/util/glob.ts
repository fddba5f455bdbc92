// The one glob syntax: `*`, `?` and `{a,b}`, and in paths `**`. Every other character is literal.
// No matcher backtracks exponentially.
import { ReinsError } from './errors.ts';

const MAX_ALTERNATIVES = 1024;
const ONE_CHARACTER = '(?:[\\ud800-\\udbff][\\udc00-\\udfff]|.)';

type Matcher = (text: string) => boolean;

/** The indexes of the braces and commas that form groups. A pair of braces without a comma is literal. */
function findGroupSyntax(glob: string): Set<number> {
  const syntax = new Set<number>();
  const openGroups: number[][] = [];
  for (const { 0: character, index } of glob.matchAll(/[{,}]/g)) {
    if (character === '{') openGroups.push([]);
    openGroups.at(-1)?.push(index);
    const group = (character === '}' && openGroups.pop()) || [];
    if (group.length > 2) for (const member of group) syntax.add(member);
  }
  return syntax;
}

/**
 * The brace-free alternatives of `glob`. With `includeLiteral`, a group also matches its own text,
 * since a file name can contain one.
 */
export function expandBraces(glob: string, { includeLiteral = true } = {}): string[] {
  const syntax = findGroupSyntax(glob);
  const openGroups: { start: number; prefixes: string[]; choices: string[] }[] = [];
  let current = [''];
  for (const { 0: token, index } of glob.matchAll(/[{,}]|[^{,}]+/g)) {
    const group = openGroups.at(-1);
    if (token === '{' && syntax.has(index)) {
      openGroups.push({ start: index, prefixes: current, choices: [] });
      current = [''];
    } else if (group && syntax.has(index)) {
      const { start, prefixes, choices } = group;
      choices.push(...current);
      current = [''];
      if (prefixes.length * choices.length > MAX_ALTERNATIVES)
        throw new ReinsError(
          'invalid_input',
          `The glob ${JSON.stringify(glob.slice(0, 100))} expands to more than ${MAX_ALTERNATIVES} alternatives.`,
        );
      if (token === ',') continue;
      openGroups.pop();
      if (includeLiteral) choices.push(glob.slice(start, index + 1));
      current = prefixes.flatMap((prefix) => choices.map((choice) => prefix + choice));
    } else current = current.map((prefix) => prefix + token);
  }
  return current;
}

export const hasWildcard = (pattern: string) => /[*?]/.test(pattern);

/** For one result of `expandBraces`. `*` matches any text, including slashes and line breaks. */
export function compileWildcards(pattern: string): Matcher {
  if (!hasWildcard(pattern)) return (text) => text === pattern;
  const [first, ...rest] = pattern.split(/\*+/).map((segment) =>
    segment
      .split('?')
      .map((literal) => RegExp.escape(literal))
      .join(ONE_CHARACTER),
  );
  const last = rest.pop();
  // A lookahead and a back-reference never backtrack, so the time stays linear in the text.
  const middle = rest.map((segment, index) => `(?=(.*?${segment}))\\${index + 1}`).join('');
  const expression = new RegExp(`^${first}${middle}${last === undefined ? '' : `.*${last}`}$`, 's');
  return (text) => expression.test(text);
}

/** For one result of `expandBraces`. `*` stays within a path segment, and `**` matches any number of segments. */
export function compileSegments(pattern: string): Matcher {
  const matchers = pattern
    .split('/')
    .map((segment) => (segment === '**' ? 'globstar' : compileWildcards(segment)));
  return (relativePath) => {
    const segments = relativePath === '' ? [] : relativePath.split('/');
    let matcherIndex = 0;
    // Only the latest globstar is ever extended: it can absorb whatever an earlier one could.
    let retry: { matcherIndex: number; segmentIndex: number } | undefined;
    for (let segmentIndex = 0; segmentIndex < segments.length;) {
      const matcher = matchers[matcherIndex++];
      if (matcher === 'globstar') retry = { matcherIndex, segmentIndex };
      else if (matcher?.(segments[segmentIndex] ?? '')) segmentIndex++;
      else if (retry) [matcherIndex, segmentIndex] = [retry.matcherIndex, ++retry.segmentIndex];
      else return false;
    }
    return matchers.slice(matcherIndex).every((matcher) => matcher === 'globstar');
  };
}

/** A glob over plain text, such as a tool name or a command line. */
export function compileTextGlob(glob: string): Matcher {
  const matchers = expandBraces(glob).map(compileWildcards);
  return (text) => matchers.some((matches) => matches(text));
}
