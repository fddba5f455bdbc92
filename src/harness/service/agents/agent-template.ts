// A template is a config in resources/templates. Its profile's name is its title, and the comment
// on its first line describes it.
import { readdir } from 'node:fs/promises';
import { parseConfig, readDocument } from '../../config/document.ts';
import { ReinsError } from '../../util/errors.ts';
import { getBundledPath } from '../../util/home.ts';
import type { Template } from '../views.ts';
import type { ModelChoice } from '../settings.ts';
import { applyModelChoice } from './agent-edits.ts';

const FIRST_TEMPLATE_ID = 'files.jsonc';
const DESCRIPTION = /^\/\/ *(.*)\r?\n/;

const getTemplatesDirectory = () => getBundledPath('resources', 'templates');
const readTemplate = (id: string) => readDocument(getBundledPath('resources', 'templates', id));

async function listTemplateIds(): Promise<string[]> {
  const ids = (await readdir(getTemplatesDirectory())).filter((name) => /\.jsonc?$/.test(name));
  return [...new Set([FIRST_TEMPLATE_ID, ...ids.sort()])];
}

export async function listTemplates(): Promise<Template[]> {
  const describeTemplate = async (id: string) => {
    const text = await readTemplate(id);
    const title = parseConfig(text, id).profile.name;
    return { id, title, description: DESCRIPTION.exec(text)?.[1] ?? '' };
  };
  return Promise.all((await listTemplateIds()).map(describeTemplate));
}

/** The text of a new agent. Without a model, it keeps the template's own. */
export async function instantiateTemplate(
  id: string,
  model: ModelChoice | undefined,
): Promise<string> {
  if (!(await listTemplateIds()).includes(id))
    throw new ReinsError('not_found', 'There is no such template.');
  const text = (await readTemplate(id)).replace(DESCRIPTION, '');
  return model ? applyModelChoice(text, parseConfig(text, id), model) : text;
}
