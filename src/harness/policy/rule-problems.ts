// Finds rules and grants that cannot match their intended calls, usually because of a typo.
import { closest } from 'fastest-levenshtein';
import type { Config, Policy } from '../config/config.ts';
import { getChildConfig, listDescendants } from '../config/child-agents.ts';
import { isObject, type JsonObject } from '../util/json.ts';
import { READ_ARTIFACT } from '../config/builtin-tools.ts';
import { buildInputSchema } from '../config/command-arguments.ts';
import { compileTextGlob, compileWildcards, expandBraces, hasWildcard } from '../util/glob.ts';
import { translateForeignSyntax } from '../util/path-glob.ts';

type RuleConfig = Policy['rules'][number];

export interface RuleProblem {
  /** The rule's index in `policy.rules`. */
  index: number;
  /** An error stops a launch: the rule fails to deny, or ask about, calls that it was written for. */
  severity: 'error' | 'warning';
  message: string;
}

/** The known subset of a tool descriptor. */
export interface KnownTool {
  name: string;
  server?: { binding: string; remoteName: string };
  inputSchema?: JsonObject;
}

/** With one of these keywords, a schema can accept arguments that its `properties` do not list. */
const OPEN_KEYWORDS = ['additionalProperties', 'patternProperties', 'anyOf', 'oneOf', 'allOf'];

/** The arguments that the tools declare, unless `field` is one of them or a tool's arguments are not all known. */
export function listAlternativeArguments(field: string, tools: KnownTool[]): string[] | undefined {
  const declared = tools.map(({ inputSchema = {} }) =>
    OPEN_KEYWORDS.some((keyword) => inputSchema[keyword]) ? undefined : inputSchema.properties,
  );
  if (!declared.every(isObject)) return undefined;
  const names = [...new Set(declared.flatMap((properties) => Object.keys(properties)))];
  return names.some((name) => `${field}.`.startsWith(`${name}.`)) ? undefined : names;
}

export const describeArguments = (names: string[]) =>
  names.length > 0 ? `The arguments are: ${names.join(', ')}.` : 'There are no arguments.';

/** The tools that `config` itself names. */
export function listConfiguredTools({ mcp, commands, plugins, agents }: Config): KnownTool[] {
  return [
    ...mcp.flatMap(({ binding, tools }) =>
      tools.map(({ name, remoteName }) => ({ name, server: { binding, remoteName } })),
    ),
    ...commands.map((command) => ({ name: command.name, inputSchema: buildInputSchema(command) })),
    ...plugins.flatMap(({ tools }) => tools.map(({ name }) => ({ name }))),
    ...agents.map(({ name }) => ({ name: `agents.${name}` })),
  ];
}

/** Whether `glob` could match a tool of `config` whose name is not known until the agent starts. */
export function mayMatchUnlistedTool({ mcp, plugins, tools }: Config, glob: string): boolean {
  if (plugins.length + tools.filter((entry) => entry !== 'reins.ask_operator').length > 0)
    return true;
  const [start = ''] = glob.split(/[*?{]/, 1);
  return mcp.some(
    ({ binding, discover }) =>
      discover &&
      (start.startsWith(`${binding}.`) || (start !== glob && binding.startsWith(start))),
  );
}

/** The tools that `glob` misses, and would match by another name: the server's, the model's, or in another letter case. */
export function findMisnamedTools(glob: string, tools: KnownTool[]): KnownTool[] {
  const covers = compileTextGlob(glob);
  const missed = tools.filter(({ name }) => !covers(name));
  const misnamed = expandBraces(glob, { includeLiteral: false }).flatMap((alternative) => {
    const matchesName = compileWildcards(alternative);
    const isUsed = tools.some(({ name }) => matchesName(name));
    if (isUsed && !hasWildcard(alternative)) return [];
    const matches = compileWildcards(alternative.toLowerCase());
    return missed.filter(({ name, server }) => {
      const prefixes = ['', `${server?.binding}.`, name.slice(0, name.lastIndexOf('.') + 1)];
      // "files.*" selects a namespace, and does not use the server's name for any one tool.
      const serverNames = prefixes.flatMap((prefix) =>
        server && !(isUsed && matches(prefix.toLowerCase())) ? prefix + server.remoteName : [],
      );
      const aliases = isUsed ? serverNames : [...serverNames, name, name.replaceAll('.', '_')];
      return aliases.some((alias) => matches(alias.toLowerCase()));
    });
  });
  return [...new Set(misnamed)];
}

function findToolProblem(rule: RuleConfig, { rules }: Policy, tools: KnownTool[]) {
  const isEquivalent = (other: RuleConfig) =>
    other.action === rule.action &&
    JSON.stringify(other.arguments) === JSON.stringify(rule.arguments);
  const names = findMisnamedTools(rule.tool, tools)
    .map(({ name }) => name)
    .filter(
      (name) => !rules.some((other) => isEquivalent(other) && compileTextGlob(other.tool)(name)),
    );
  if (names.length === 0) return undefined;
  const unique = [...new Set(names)];
  const fix = unique.length === 1 ? `"${unique[0]}"` : `"{${unique.join(',')}}"`;
  return `"${rule.tool}" is not the name that rules use for ${unique.join(', ')}. Write ${fix}.`;
}

function findArgumentProblem({ arguments: globs }: RuleConfig, covered: KnownTool[]) {
  const fields = Object.keys(globs);
  for (const field of fields) {
    const names = listAlternativeArguments(field, covered);
    if (names) return `no tool that it matches takes "${field}". ${describeArguments(names)}`;
  }
  // In a deny or ask rule, "path" matches any path argument.
  const specific = fields.filter((field) => field !== 'path');
  return covered.some((tool) => specific.every((field) => !listAlternativeArguments(field, [tool])))
    ? undefined
    : `no tool that it matches takes all of ${specific.join(', ')}. Write one rule for each argument.`;
}

/**
 * Finds the problems in the config's rules. `descriptors` are the agent's tools, if they have been
 * listed. Without them, only problems that the config itself shows are reported.
 */
export function findRuleProblems(config: Config, descriptors?: KnownTool[]): RuleProblem[] {
  const { policy } = config;
  const children = listDescendants(config).flatMap((entry) => getChildConfig(entry) ?? []);
  const unlisted = descriptors ? children : [config, ...children];
  // A rule for a disabled tool is kept for when the tool is enabled again.
  const disabled = config.mcp.flatMap(({ tools }) =>
    tools.flatMap(({ name, enabled }) => (enabled === false ? { name } : [])),
  );
  const tools = [...(descriptors ?? []), ...unlisted.flatMap(listConfiguredTools), ...disabled];
  const names = [...tools.map(({ name }) => name), READ_ARTIFACT.name, 'reins.ask_operator'];

  return policy.rules.flatMap((rule, index): RuleProblem[] => {
    const severity = rule.action === 'allow' ? 'warning' : 'error';
    const subject = `Rule ${index + 1} (${rule.action})`;
    const misnamed = findToolProblem(rule, policy, tools);
    if (misnamed) return [{ index, severity, message: `${subject} misses a tool: ${misnamed}` }];

    if (!unlisted.some((each) => mayMatchUnlistedTool(each, rule.tool))) {
      const matches = compileTextGlob(rule.tool);
      if (!names.some(matches)) {
        const message = `${subject} does nothing: "${rule.tool}" matches no tool. The nearest is "${closest(rule.tool, names)}".`;
        return [{ index, severity: 'warning', message }];
      }
      const covered = tools.filter(({ name }) => matches(name));
      const cause = covered.length > 0 && findArgumentProblem(rule, covered);
      if (cause) return [{ index, severity, message: `${subject} does nothing: ${cause}` }];
    }

    const foreign = Object.values(rule.arguments).find(
      (glob) => translateForeignSyntax(glob) !== glob,
    );
    if (!foreign) return [];
    const translationNote =
      rule.action === 'allow' ? '' : ` and, in a path, as "${translateForeignSyntax(foreign)}"`;
    const message = `${subject} matches "${foreign}" literally${translationNote}. Only *, **, ? and {a,b} are glob syntax.`;
    return [{ index, severity: 'warning', message }];
  });
}
