// Requests that read, edit and test agent files.
import { mkdtemp, rm } from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import { buildConfigJsonSchema } from '../../config/config.ts';
import { loadAgent } from '../../config/document.ts';
import { providerSchema } from '../../config/provider-config.ts';
import { ReinsError } from '../../util/errors.ts';
import { agentEdit, findServer, applyAgentEdit, applyModelChoice } from '../agents/agent-edits.ts';
import { buildSetup } from '../agents/agent-setup.ts';
import { instantiateTemplate, listTemplates } from '../agents/agent-template.ts';
import { findConfigProblems } from '../agents/config-problems.ts';
import type { ServiceContext } from '../context.ts';
import {
  agentIdField,
  agentParameters,
  bindingField,
  documentText,
  nameField,
  none,
} from '../fields.ts';
import type { AgentSetup } from '../views.ts';
import { defineDesktopRequest, defineRequest } from './dispatch.ts';

const nameParameters = agentParameters.extend({ name: nameField });
const textParameters = agentParameters.extend({ text: documentText });

export function defineAgentRequests(context: ServiceContext) {
  const { agents, directories, pathHandles, ruleChecker, runtime, settings, emitChange } = context;

  /** Tests the saved server with `binding`, or else the models. The client supplies no command or address. */
  async function testAgent(agentId: string, binding: string | undefined, workingDir: string) {
    const { config, ...paths } = await loadAgent(agents.getPath(agentId), workingDir);
    const server = binding === undefined ? undefined : findServer(config, binding).server;
    const overrides = server
      ? { provider: providerSchema.parse({ mode: 'fixture' }), mcp: [server] }
      : { mcp: [] };
    const source = { ...paths, config: { ...config, plugins: [], ...overrides } };
    const expectedKind = server ? 'server' : 'model';
    const findings = (await runtime.check(source)).filter(({ kind }) => kind === expectedKind);
    const tools = findings.flatMap((finding) => finding.tools);
    if (server && tools.length > 0) {
      ruleChecker.recordTools(server, tools);
      emitChange({ type: 'agents' });
    }
    return findings;
  }

  return {
    'agents.list': defineRequest(none, () => agents.list()),
    'agents.schema': defineRequest(none, (): object => buildConfigJsonSchema()),
    'agents.check': defineRequest(z.strictObject({ text: documentText }), ({ text }) =>
      findConfigProblems(text, ruleChecker, directories.agents),
    ),
    'agents.read': defineRequest(agentParameters, ({ agentId }) => agents.read(agentId)),
    /** `revision` is that of the text which the edit replaces. */
    'agents.save': defineRequest(
      textParameters.extend({ revision: z.string().max(64) }),
      ({ agentId, ...file }) => agents.save(agentId, file),
    ),
    'agents.templates': defineRequest(none, listTemplates),
    'agents.create': defineRequest(
      z.strictObject({ name: nameField, templateId: z.string().max(200) }),
      async ({ name, templateId }) =>
        agents.create(name, await instantiateTemplate(templateId, settings.current.model)),
    ),
    'agents.duplicate': defineRequest(nameParameters, ({ agentId, name }) =>
      agents.duplicate(agentId, name),
    ),
    'agents.rename': defineRequest(nameParameters, ({ agentId, name }) =>
      agents.rename(agentId, name).then(() => ({ agentId })),
    ),
    'agents.delete': defineRequest(agentParameters, ({ agentId }) => agents.delete(agentId)),
    'agents.restore': defineRequest(textParameters, ({ agentId, text }) =>
      agents.restore(agentId, text),
    ),
    'agents.unsaved': defineDesktopRequest(
      z.strictObject({ agentIds: z.array(agentIdField).max(1000) }),
      ({ agentIds }, desktop) => desktop.setUnsavedAgents(agentIds),
    ),
    'agents.setup': defineRequest(agentParameters, async ({ agentId }): Promise<AgentSetup> => {
      const config = await agents.loadConfig(agentId);
      const setup = buildSetup(config, await runtime.missingSecrets(config), directories.agents);
      return { ...setup, ruleProblems: ruleChecker.findProblems(config) };
    }),
    'agents.edit': defineRequest(agentParameters.extend({ edit: agentEdit }), ({ agentId, edit }) =>
      agents.edit(agentId, (text, config) => applyAgentEdit(text, config, edit)),
    ),
    'agents.useDefaultModel': defineRequest(agentParameters, ({ agentId }) => {
      const { model } = settings.current;
      if (!model) throw new ReinsError('not_found', 'There is no default model.');
      return agents.edit(agentId, (text, config) => applyModelChoice(text, config, model));
    }),
    /** Without `folderId`, the test runs in an empty temporary directory. */
    'agents.test': defineRequest(
      agentParameters.extend({ binding: bindingField.optional(), folderId: z.uuid().optional() }),
      async ({ agentId, binding, folderId }) => {
        if (folderId) return testAgent(agentId, binding, pathHandles.get(folderId));
        const directory = await mkdtemp(path.join(os.tmpdir(), 'reins-test-'));
        return testAgent(agentId, binding, directory).finally(() =>
          rm(directory, { recursive: true, force: true }),
        );
      },
    ),
  };
}
