import type { Policy } from '../config/config.ts';
import { getIntegerText, isExactNumber, toDouble } from '../util/json-codec/exact-number.ts';
import { type Json, type JsonObject, toText, isObject, getValueAt } from '../util/json.ts';
import { compileTextGlob } from '../util/glob.ts';
import { compilePathGlob, expandPathGlob, listRestrictiveGlobs } from '../util/path-glob.ts';
import { type PathResolver, isPathName, resolveCandidatePaths } from '../util/paths.ts';
import { namesProtectedFile } from './protected-files.ts';

/** One value of one of a call's path arguments. */
export interface PathArgument {
  field: string;
  value: string;
}

export interface RuleContext {
  workingDir: string;
  /** The call's arguments that are paths, by name or by declaration. */
  pathFields: string[];
  /** The working directory, and any other that the tool may resolve a relative path against. */
  getDirectories: () => Promise<string[]>;
  /** Whether the call moves or deletes the path in `field`, with everything below it. */
  removesPath: (field: string) => boolean;
  resolver: PathResolver;
}

export interface Rule {
  /** Counts from 1. */
  number: number;
  action: 'allow' | 'ask' | 'deny';
  coversTool: (tool: string) => boolean;
  unconditional: boolean;
  coversArguments: (args: JsonObject, context: RuleContext) => Promise<boolean>;
  /** Whether the rule's glob for that argument matches the protected file by name, not only by wildcards. */
  namesFile: (file: PathArgument, context: RuleContext) => Promise<boolean>;
}

type ArgumentTest = (args: JsonObject, context: RuleContext) => Promise<boolean>;

const isPathField = (field: string, { pathFields }: RuleContext) =>
  isPathName(field) || pathFields.includes(field);

/** For deny and ask: true if any interpretation of any element matches, so no form evades the rule. */
function compileRestrictiveTest(field: string, glob: string): ArgumentTest {
  const matchesText = compileTextGlob(glob);
  let resolveGlob: ReturnType<typeof compilePathGlob> | undefined;

  async function testValue(value: Json, name: string, context: RuleContext): Promise<boolean> {
    if (Array.isArray(value)) {
      for (const item of value) if (await testValue(item, name, context)) return true;
      return matchesText(value.map(toText).join(' '));
    }
    if (matchesText(toText(value))) return true;
    // A tool may parse the number in any notation, or round it to a double.
    if (isExactNumber(value))
      return [getIntegerText(value) ?? [], String(toDouble(value))].flat().some(matchesText);
    if (typeof value !== 'string') return false;
    const isPath = isPathField(field, context);
    resolveGlob ??= compilePathGlob(listRestrictiveGlobs(glob).flatMap(expandPathGlob), {
      broad: true,
      descendants: isPath,
    });
    const directories = await context.getDirectories();
    const [{ matches, encloses }, { written, real }] = await Promise.all([
      resolveGlob(directories, context.resolver),
      resolveCandidatePaths(value, directories, context.resolver),
    ]);
    const removes = isPath && context.removesPath(name);
    return [...new Set([...written, ...real])].some(
      (file) => matches(file) || (removes && encloses(file)),
    );
  }

  return async (args, context) => {
    // Otherwise a rule on "path" would miss a move's "source" and a batch read's "paths".
    for (const name of field === 'path' ? new Set([field, ...context.pathFields]) : [field]) {
      const value = getValueAt(args, name);
      if (value !== undefined && (await testValue(value, name, context))) return true;
    }
    return false;
  };
}

/** True only if every file that a value can resolve to matches one of `alternatives`. */
function compileExactPathTest(alternatives: string[]) {
  let resolveGlob: ReturnType<typeof compilePathGlob> | undefined;
  return async (value: string, { workingDir, resolver }: RuleContext) => {
    const [{ matches }, { real }] = await Promise.all([
      (resolveGlob ??= compilePathGlob(alternatives))([workingDir], resolver),
      resolveCandidatePaths(value, [workingDir], resolver),
    ]);
    return real.every(matches);
  };
}

/** For allow: true only if every interpretation of every element matches. */
function compilePermissiveTest(field: string, glob: string): ArgumentTest {
  const matchesText = compileTextGlob(glob);
  const matchesPath = compileExactPathTest(expandPathGlob(glob));
  const matchesAll = /^\*+$/.test(glob);

  async function testValue(value: Json, context: RuleContext): Promise<boolean> {
    if (Array.isArray(value)) {
      for (const item of value) if (!(await testValue(item, context))) return false;
      return value.length > 0;
    }
    if (value === null || isObject(value)) return false;
    const text = toText(value);
    return isPathField(field, context) || /(^|[/\\])\.\.([/\\]|$)/.test(text)
      ? matchesPath(text, context)
      : matchesText(text);
  }

  return async (args, context) => {
    const value = getValueAt(args, field);
    if (value === undefined) return false;
    return (matchesAll && !isPathField(field, context)) || testValue(value, context);
  };
}

export function compileRules(rules: Policy['rules']): Rule[] {
  return rules.map(({ tool, arguments: globs, action }, index) => {
    const compileTest = action === 'allow' ? compilePermissiveTest : compileRestrictiveTest;
    const tests = Object.entries(globs).map(([field, glob]) => compileTest(field, glob));
    return {
      number: index + 1,
      action,
      coversTool: compileTextGlob(tool),
      unconditional: tests.length === 0,
      async coversArguments(args, context) {
        for (const test of tests) if (!(await test(args, context))) return false;
        return true;
      },
      namesFile({ field, value }, context) {
        const names = expandPathGlob(globs[field] ?? '').filter(namesProtectedFile);
        return compileExactPathTest(names)(value, context);
      },
    };
  });
}
