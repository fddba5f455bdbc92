// The one permission gate. Every call passes it just before it is sent.
import path from 'node:path';
import { findCommandByBinding, listPathParameters } from '../config/command-config.ts';
import type { Effect } from '../config/config.ts';
import type { AgentSource } from '../config/snapshot.ts';
import { detectFileServer } from '../config/file-servers.ts';
import { type JsonObject, getValueAt } from '../util/json.ts';
import type { AskedBy, Authority } from '../journal/records.ts';
import { containsMask, hasSecrets } from '../config/secrets.ts';
import { isBuiltinTool } from '../config/builtin-tools.ts';
import { compileTextGlob } from '../util/glob.ts';
import type { Grant } from './grants.ts';
import { findMisnamedTools, listConfiguredTools } from './rule-problems.ts';
import {
  findPathFields,
  findDirectoryArguments,
  isUnder,
  type PathResolver,
  createPathResolver,
  resolveCandidatePaths,
  isRemovingArgument,
} from '../util/paths.ts';
import { isProtectedFile, protectsFiles } from './protected-files.ts';
import { type PathArgument, type Rule, type RuleContext, compileRules } from './rules.ts';

export interface GateRequest {
  tool: string;
  effect: Effect;
  /** The MCP server that provides the tool. */
  binding?: string;
  /** Each form that the arguments take before they reach the tool. The strictest verdict applies. */
  arguments: JsonObject[];
  /** An identical earlier write that was sent, and errored or was unknown. */
  repeats?: string;
  /** The run was given text from another, which may contain the masks of that run's secrets. */
  inheritsText?: boolean;
  /** The active grants for this tool. A grant only overrides an `ask` verdict of the policy. */
  grants?: () => Promise<Grant[]>;
}

interface Denial {
  action: 'deny';
  code:
    | 'tool_denied'
    | 'effect_denied'
    | 'path_denied'
    | 'rule_denied'
    | 'masked_secret'
    | 'hook_denied';
  message: string;
  /** The denial is independent of the arguments and the file system. */
  certain?: true;
}

export type Verdict =
  { action: 'allow'; authority: Authority } | { action: 'ask'; askedBy: AskedBy } | Denial;

export interface Gate {
  /** Whether some call to the tool could be allowed. Others are not offered to the model. */
  offers(tool: string, effect: Effect): boolean;
  decide(request: GateRequest): Promise<Verdict>;
}

const createDenial = (code: Denial['code'], message: string): Denial => ({
  action: 'deny',
  code,
  message,
});
const createRuleDenial = (rule: Rule) =>
  createDenial('rule_denied', `Policy rule ${rule.number} denies this call.`);

/** A request being evaluated. Its file system lookups are lazy and cached. */
type Evaluation = GateRequest & Pick<RuleContext, 'getDirectories' | 'resolver'>;

/** One form of a call's arguments, with its paths checked. */
interface Form {
  args: JsonObject;
  context: RuleContext;
  protectedFiles: PathArgument[];
}

/** The path arguments of the workspace server and the official filesystem server. */
const FILE_SERVER_PATHS = ['path', 'paths', 'source', 'destination'];

/** A launch refuses a deny or ask rule that misnames a tool. In a stored run, the rule matches that tool. */
function compilePolicyRules(config: AgentSource['config']): Rule[] {
  const { rules } = config.policy;
  const tools = rules.length > 0 ? listConfiguredTools(config) : [];
  return compileRules(rules).map((rule, index) => {
    if (rule.action === 'allow') return rule;
    const misnamed = findMisnamedTools(rules[index]?.tool ?? '', tools);
    const coversTool = (tool: string) =>
      rule.coversTool(tool) || misnamed.some(({ name }) => name === tool);
    return { ...rule, coversTool };
  });
}

export function createGate({ config, workingDir }: AgentSource, protectedPaths: string[]): Gate {
  const { mode, allowedTools, allowedEffects, allowedRoots, pathFields } = config.policy;
  const toolGlobs = allowedTools.map(compileTextGlob);
  const effects =
    allowedEffects.length > 0 ? allowedEffects : mode === 'restrict' ? ['read'] : ['read', 'write'];
  const rules = compilePolicyRules(config);
  const mayContainMasks = hasSecrets(config);
  const resolvePaths = (targets: string[], resolver: PathResolver) =>
    Promise.all(targets.map((target) => resolver(path.resolve(workingDir, target))));
  let forbiddenPaths: Promise<string[]> | undefined;

  function getDeclaredPathFields(binding: string | undefined): string[] {
    const server = config.mcp.find((each) => each.binding === binding);
    const isFileServer = server && detectFileServer(server);
    return [
      ...pathFields,
      ...(isFileServer
        ? FILE_SERVER_PATHS
        : listPathParameters(findCommandByBinding(config, binding))),
    ];
  }

  function buildRuleContext(request: Evaluation, args: JsonObject): RuleContext {
    const { tool, effect, binding, resolver } = request;
    const fields = [...getDeclaredPathFields(binding), ...findPathFields(args)];
    return {
      workingDir,
      pathFields: [...new Set(fields)],
      getDirectories: async () => [workingDir, ...(await request.getDirectories())],
      removesPath: (field) =>
        effect === 'write' && isRemovingArgument(tool, field.slice(field.lastIndexOf('.') + 1)),
      resolver,
    };
  }

  /** The directories that a tool resolves a relative path against, as far as its config shows. */
  async function getBaseDirectories(binding: string | undefined): Promise<string[]> {
    const server = config.mcp.find((each) => each.binding === binding);
    const cwd = path.resolve(
      workingDir,
      (server ?? findCommandByBinding(config, binding))?.cwd ?? '',
    );
    const argumentDirectories = await findDirectoryArguments(server?.args ?? [], cwd);
    return argumentDirectories.length > 0 ? argumentDirectories : [cwd];
  }

  function findUnconditionalDenial(tool: string, effect: Effect): Denial | undefined {
    // The allow lists limit a run's access. A built-in tool accesses only the run itself.
    const isRestricted = !isBuiltinTool(tool);
    if (isRestricted && toolGlobs.length > 0 && !toolGlobs.some((matches) => matches(tool)))
      return createDenial('tool_denied', `Policy does not allow the tool ${tool}.`);
    if (isRestricted && !effects.includes(effect))
      return createDenial('effect_denied', `Policy does not allow ${effect}s.`);
    const rule = rules.find(
      (each) => each.action === 'deny' && each.unconditional && each.coversTool(tool),
    );
    return rule && createRuleDenial(rule);
  }

  /** Whether `value`, resolved from `directory`, is under a root. A relative root is also resolved from there. */
  async function isInRoots(
    value: string,
    directory: string,
    resolver: PathResolver,
  ): Promise<boolean> {
    const paths = [...allowedRoots, ...allowedRoots.map((root) => path.resolve(directory, root))];
    const [roots, { real }] = await Promise.all([
      resolvePaths(paths, resolver),
      resolveCandidatePaths(value, [directory], resolver),
    ]);
    return real.every((target) => roots.some((root) => isUnder(root, target)));
  }

  async function checkRoots(
    args: JsonObject,
    { binding, getDirectories, resolver }: Evaluation,
  ): Promise<Denial | undefined> {
    if (allowedRoots.length === 0) return undefined;
    for (const field of getDeclaredPathFields(binding)) {
      const argument = getValueAt(args, field);
      if (argument === undefined) continue;
      for (const value of field === 'paths' ? [argument].flat() : [argument]) {
        if (typeof value !== 'string')
          return createDenial('path_denied', `The argument ${field} is not a path.`);
        const [asWritten, ...asServed] = await Promise.all(
          [workingDir, ...(await getDirectories())].map((base) => isInRoots(value, base, resolver)),
        );
        if (asWritten && asServed.includes(true)) continue;
        return createDenial(
          'path_denied',
          `The argument ${field} lies outside the allowed folders: ${allowedRoots.join(', ')}.`,
        );
      }
    }
    return undefined;
  }

  /** Denies a call that accesses Reins's own files. Otherwise lists the protected files that it names. */
  async function checkPaths(
    args: JsonObject,
    request: Evaluation,
    { pathFields: fields, removesPath, resolver }: RuleContext,
  ): Promise<Denial | PathArgument[]> {
    const protectedFiles: PathArgument[] = [];
    for (const field of fields) {
      for (const value of [getValueAt(args, field)].flat()) {
        if (typeof value !== 'string') continue;
        const forbidden = await (forbiddenPaths ??= resolvePaths(protectedPaths, resolver));
        const directories = await request.getDirectories();
        const { written, real } = await resolveCandidatePaths(
          value,
          pathFields.includes(field) ? [workingDir, ...directories] : directories,
          resolver,
        );
        const removes = removesPath(field);
        const isForbidden = (file: string) =>
          forbidden.some((root) => isUnder(root, file) || (removes && isUnder(file, root)));
        if (real.some(isForbidden))
          return createDenial(
            'path_denied',
            `The argument ${field} leads to Reins's own files, which no tool may reach.`,
          );
        // Moving ".git" would give ".git/config" a name that is not protected.
        const isProtected = (file: string) =>
          isProtectedFile(file) || (removes && isProtectedFile(path.join(file, 'config')));
        if (protectsFiles(config.policy) && [...written, ...real].some(isProtected))
          protectedFiles.push({ field, value });
      }
    }
    return protectedFiles;
  }

  /** An allow rule or a grant covers a protected file only if it names that file. */
  async function allowsCall(rule: Rule, { args, context, protectedFiles }: Form): Promise<boolean> {
    if (!(await rule.coversArguments(args, context))) return false;
    for (const file of protectedFiles) if (!(await rule.namesFile(file, context))) return false;
    return true;
  }

  async function inspectForm(request: Evaluation, args: JsonObject): Promise<Form | Denial> {
    if (
      request.effect === 'write' &&
      (mayContainMasks || request.inheritsText) &&
      containsMask(JSON.stringify(args))
    ) {
      return createDenial(
        'masked_secret',
        'The arguments contain a masked secret. Writing the mask would destroy the real value.',
      );
    }
    const context = buildRuleContext(request, args);
    const checked = (await checkRoots(args, request)) ?? (await checkPaths(args, request, context));
    return Array.isArray(checked) ? { args, context, protectedFiles: checked } : checked;
  }

  async function decideForm({ tool, effect }: Evaluation, form: Form): Promise<Verdict> {
    for (const action of ['deny', 'ask', 'allow'] as const) {
      for (const rule of rules) {
        if (rule.action !== action || !rule.coversTool(tool)) continue;
        const cause = { by: 'rule', rule: rule.number } as const;
        if (action === 'allow') {
          if (await allowsCall(rule, form)) return { action, authority: cause };
        } else if (await rule.coversArguments(form.args, form.context))
          return action === 'deny' ? createRuleDenial(rule) : { action, askedBy: cause };
      }
    }
    const [protectedFile] = form.protectedFiles;
    if (protectedFile)
      return { action: 'ask', askedBy: { by: 'protected', path: protectedFile.value } };
    return mode === 'ask' && effect === 'write'
      ? { action: 'ask', askedBy: { by: 'mode' } }
      : { action: 'allow', authority: { by: 'mode', mode } };
  }

  async function findGrant({ grants }: Evaluation, forms: Form[]): Promise<Verdict | undefined> {
    for (const { id, operator, arguments: globs } of (await grants?.()) ?? []) {
      const [rule] = compileRules([{ tool: '*', arguments: globs, action: 'allow' }]);
      const matches = await Promise.all(forms.map(async (form) => rule && allowsCall(rule, form)));
      if (matches.every(Boolean))
        return {
          action: 'allow',
          authority: { by: 'grant', grant: id, operator, arguments: globs },
        };
    }
    return undefined;
  }

  return {
    offers: (tool, effect) => !findUnconditionalDenial(tool, effect),
    async decide(request) {
      const denial = findUnconditionalDenial(request.tool, request.effect);
      if (denial) return { ...denial, certain: true };
      let baseDirectories: Promise<string[]> | undefined;
      const getDirectories = () => (baseDirectories ??= getBaseDirectories(request.binding));
      const evaluation = { ...request, getDirectories, resolver: createPathResolver() };
      const forms: Form[] = [];
      let strictest: Verdict | undefined;
      for (const args of request.arguments) {
        const form = await inspectForm(evaluation, args);
        if ('action' in form) return form;
        forms.push(form);
        const verdict = await decideForm(evaluation, form);
        if (verdict.action === 'deny') return verdict;
        if (strictest?.action !== 'ask') strictest = verdict;
      }
      if (request.repeats) return { action: 'ask', askedBy: { by: 'repeat', of: request.repeats } };
      if (strictest?.action === 'ask') return (await findGrant(evaluation, forms)) ?? strictest;
      return strictest ?? createDenial('rule_denied', 'The call has no arguments to judge.');
    },
  };
}
