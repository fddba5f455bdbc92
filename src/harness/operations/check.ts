// Tests a config's models and servers. It creates no run and calls no tool.
import { closest } from 'fastest-levenshtein';
import type { Program } from '../config/command-config.ts';
import { toMs } from '../config/fields.ts';
import { type PluginConfig, getPluginBinding } from '../config/plugin-config.ts';
import { type Candidate, listCandidates } from '../config/provider-config.ts';
import { type ServerConfig, listEnabledTools, listServerSecrets } from '../config/server-config.ts';
import type { AgentSource } from '../config/snapshot.ts';
import { getErrorMessage } from '../util/errors.ts';
import type { CheckedTool, Fact, Finding } from './findings.ts';
import type { RuntimeEnvironment, AgentResources } from '../execution/environment.ts';
import { probeModel } from '../models/probe.ts';
import { findRuleProblems } from '../policy/rule-problems.ts';
import { compileRules, type Rule } from '../policy/rules.ts';
import { locateProgram } from '../tools/commands/preflight.ts';
import { describeCommand } from '../tools/commands/source.ts';
import type { Server, ToolDescriptor } from '../config/tool.ts';
import { formatCount } from '../format/units.ts';

type TestResult = Pick<Finding, 'facts'> & Partial<Pick<Finding, 'tools' | 'log'>>;

interface CheckContext extends AgentResources {
  environment: RuntimeEnvironment;
  source: AgentSource;
  signal: AbortSignal;
  /** The rules that decide by a call's arguments. */
  conditional: Rule[];
  described: ToolDescriptor[];
}

const createPassedFact = (text: string): Fact => ({ status: 'passed', text });
const createWarningFact = (text: string): Fact => ({ status: 'warning', text });
const createFailedFact = (text: string): Fact => ({ status: 'failed', text });

/** Runs `test` if the `required` secrets are set. Never rejects. */
async function runCheck(
  { secrets }: CheckContext,
  { kind, name }: Pick<Finding, 'kind' | 'name'>,
  required: (string | undefined)[],
  test: () => Promise<TestResult>,
): Promise<Finding> {
  const names = [...new Set(required)].filter((each) => each !== undefined);
  const missingSecrets = names.filter((each) => secrets.missing.includes(each));
  const presence = names.map((each) =>
    missingSecrets.includes(each)
      ? createFailedFact(`The secret ${each} has no value, so nothing more was tested.`)
      : createPassedFact(`The secret ${each} is set.`),
  );
  const found: TestResult =
    missingSecrets.length > 0
      ? { facts: [] }
      : await test().catch((error: unknown) => {
          const [cause = '', ...output] = getErrorMessage(error).split('\nIts last output:\n');
          return {
            facts: [createFailedFact(cause)],
            ...(output.length > 0 && { log: output.join('\n') }),
          };
        });
  const facts = [...presence, ...found.facts];
  const ok = facts.every(({ status }) => status !== 'failed');
  return { kind, name, ok, missingSecrets, tools: [], ...found, facts };
}

function classifyTools(
  { conditional, gate, described }: CheckContext,
  tools: ToolDescriptor[],
): Promise<CheckedTool[]> {
  described.push(...tools);

  return Promise.all(
    tools.map(async ({ name, description, effect, inputSchema, server, fault }) => {
      const { action } = await gate.decide({ tool: name, effect, arguments: [{}] });
      const standing = ({ allow: 'allowed', ask: 'asks', deny: 'never' } as const)[action];
      const rules = conditional.filter((rule) => action !== 'deny' && rule.coversTool(name));
      return {
        name,
        ...(server && { remoteName: server.remoteName }),
        description,
        effect,
        inputSchema,
        standing: fault ? 'disabled' : standing,
        rules: rules.map(({ number }) => number),
      };
    }),
  );
}

function listToolFacts(
  config: ServerConfig,
  { tools, listed }: Server,
  checked: CheckedTool[],
): Fact[] {
  const known = listed.map(({ remoteName }) => remoteName);
  const missing = listEnabledTools(config).filter(({ remoteName }) => !known.includes(remoteName));
  const isConfigured = (name: string) => config.tools.some((tool) => tool.name === name);
  const offered = checked.filter(({ standing }) => standing === 'allowed' || standing === 'asks');
  const names = known.map((name) => name.slice(0, 200));
  return [
    createPassedFact(
      `It ${config.command ? 'starts' : 'answers'}, and lists ${formatCount(known.length, 'tool')}.`,
    ),
    ...(config.serverId
      ? [createPassedFact(`It calls itself "${config.serverId}", as serverId says.`)]
      : []),
    ...missing.map(({ remoteName }) => {
      const hint = names.length > 0 ? ` The nearest is "${closest(remoteName, names)}".` : '';
      return createFailedFact(`It has no tool named "${remoteName}".${hint}`);
    }),
    ...tools.flatMap(({ name, fault }) =>
      fault
        ? (isConfigured(name) ? createFailedFact : createWarningFact)(
            `The tool ${name} is disabled: ${fault}`,
          )
        : [],
    ),
    ...(offered.length === 0
      ? [createWarningFact('None of its tools would be offered to the model.')]
      : []),
  ];
}

async function testServer(context: CheckContext, config: ServerConfig): Promise<TestResult> {
  const { source, secrets, signal } = context;
  const { connectServer } = await import('../tools/mcp/connect.ts');
  const server = await connectServer(config, {
    workingDir: source.workingDir,
    secrets: secrets.values,
    mask: secrets.mask,
    protectedPaths: [],
    signal,
  });
  await server.close();
  const used = Map.groupBy(await classifyTools(context, server.tools), (tool) => tool.remoteName);
  const tools = server.listed.flatMap(({ remoteName, description, readOnlyHint }) => {
    const unused: CheckedTool = {
      name: remoteName,
      remoteName,
      description,
      standing: 'unused',
      rules: [],
    };
    const hint = readOnlyHint === undefined ? {} : { readOnlyHint };
    return (used.get(remoteName) ?? [unused]).map((tool) => ({ ...tool, ...hint }));
  });
  const log = server.log();
  return { facts: listToolFacts(config, server, tools), tools, ...(log && { log }) };
}

/** Each plugin gets its own resources, so that an uninstalled one fails only its own finding. */
async function checkPlugin(context: CheckContext, entry: PluginConfig): Promise<Finding> {
  const { environment, source, signal } = context;
  const subject = { kind: 'plugin', name: entry.id } as const;
  const config = {
    ...source.config,
    tools: [],
    mcp: [],
    commands: [],
    agents: [],
    plugins: [entry],
  };
  const { workingDir, configPath } = source;
  const pending = environment.createResources({ config, workingDir, configPath });
  const resources = await pending.catch(() => undefined);
  const required = resources?.pins[0]?.secrets.filter(({ optional }) => !optional) ?? [];
  const names = required.map(({ variable }) => variable);
  return runCheck({ ...context, ...resources }, subject, names, async () => {
    const { toolbox, secrets, pins } = await pending;
    const described = await toolbox.describe(signal).finally(() => toolbox.close());
    const facts = pins.flatMap(({ version, implementation, linked }) => [
      createPassedFact(
        `Version ${version} starts, ${implementation === 'wasm' ? 'sandboxed' : 'with your full rights'}.`,
      ),
      ...(linked ? [createWarningFact('It is linked from a folder under development.')] : []),
    ]);
    const log = toolbox.getLogs()[getPluginBinding(entry.id)];
    const tools = secrets.maskAll(await classifyTools(context, described));
    return { facts, tools, ...(log && { log }) };
  });
}

/** A command may have side effects, so it is only located. */
function checkCommand(
  context: CheckContext,
  name: string,
  program: Program,
  tools: ToolDescriptor[],
) {
  return runCheck(context, { kind: 'command', name }, Object.values(program.envRefs), async () => {
    const fact = await locateProgram(program, context.source.workingDir).then(
      (file) => createPassedFact(`It is ${file}. It was not run.`),
      (error: unknown) => createFailedFact(`It cannot start: ${getErrorMessage(error)}.`),
    );
    return { facts: [fact], tools: await classifyTools(context, tools) };
  });
}

async function testModel(
  { environment, secrets, signal }: CheckContext,
  model: Candidate,
): Promise<TestResult> {
  if (model.mode === 'fixture')
    return { facts: [createWarningFact('This is the offline fixture, not a real model.')] };
  await probeModel(model, secrets, environment.options.models, signal).catch((error: unknown) => {
    throw signal.aborted ? new Error('The check was stopped before the model answered.') : error;
  });
  return { facts: [createPassedFact('It answers.')] };
}

/** Checks the remaining preconditions of a new run, and the in-process tools. */
async function testConfig(context: CheckContext): Promise<TestResult> {
  const { environment, source, config, secrets, signal } = context;
  await environment.validateSource(source, secrets);
  const { toolbox } = await environment.createResources({
    ...source,
    config: { ...config, mcp: [], plugins: [], commands: [] },
  });
  const tools = await classifyTools(context, await toolbox.describe(signal));
  const facts = [createPassedFact(`It is valid, and its policy is ${config.policy.mode}.`)];
  if (toMs(config.budgets.maxElapsed) < 1)
    facts.push(
      createWarningFact(
        'budgets.maxElapsed is under a millisecond, since a plain number counts nanoseconds. Give a unit, as in "90s".',
      ),
    );
  return { facts, tools };
}

/** Two valid sources can still declare the same tool name. */
function addNameClashes([first, ...rest]: [Finding, ...Finding[]]): Finding[] {
  const tools = [first, ...rest].flatMap((each) => each.tools.filter(({ effect }) => effect));
  const clashes = [...Map.groupBy(tools, ({ name }) => name)]
    .filter(([, group]) => group.length > 1)
    .map(([name]) => createFailedFact(`Two tools are named "${name}".`));
  return [clashes.length > 0 ? { ...first, ok: false, facts: clashes } : first, ...rest];
}

/** Returns findings for the config, then each model, server, plugin and command. Tests run concurrently. */
export async function checkAgent(
  environment: RuntimeEnvironment,
  source: AgentSource,
  signal: AbortSignal,
): Promise<Finding[]> {
  const { profile, provider, mcp, plugins, commands, onWait, policy } = source.config;
  const resources = await environment.createResources({
    ...source,
    config: { ...source.config, plugins: [] },
  });
  const conditional = compileRules(policy.rules).filter((rule) => !rule.unconditional);
  const context = { ...resources, environment, source, signal, conditional, described: [] };
  const findings = await Promise.all([
    runCheck(context, { kind: 'config', name: profile.name }, [], () => testConfig(context)),
    ...listCandidates(provider).map((each) =>
      runCheck(
        context,
        { kind: 'model', name: each.model ?? each.binding ?? each.mode },
        [each.apiKeyEnv],
        () => testModel(context, each),
      ),
    ),
    ...mcp.map((server) =>
      runCheck(context, { kind: 'server', name: server.binding }, listServerSecrets(server), () =>
        testServer(context, server),
      ),
    ),
    ...plugins.map((entry) => checkPlugin(context, entry)),
    ...commands.map((each) =>
      checkCommand(context, each.name, each, [describeCommand(source.config, each)]),
    ),
    ...(onWait ? [checkCommand(context, 'onWait', onWait, [])] : []),
  ]);
  // A rule may be meant for a tool that could not be listed.
  const isListed = findings.every(({ ok, kind }) => ok || kind === 'model');
  const problems = findRuleProblems(source.config, isListed ? context.described : undefined);
  for (const { index, severity, message } of problems) {
    findings[0].facts.push({
      ...(severity === 'error' ? createFailedFact : createWarningFact)(message),
      ruleIndex: index,
    });
    findings[0].ok &&= severity !== 'error';
  }
  return addNameClashes(findings).map(({ facts, tools, log, ...rest }) => ({
    ...rest,
    facts: facts.map((fact) => ({ ...fact, text: context.secrets.mask(fact.text) })),
    tools: context.secrets.maskAll(tools),
    ...(log && { log }),
  }));
}
