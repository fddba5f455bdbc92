import { mkdir } from 'node:fs/promises';
import { loadAgent, loadEvent } from '../../config/document.ts';
import { ReinsError } from '../../util/errors.ts';
import { getBundledPath } from '../../util/home.ts';
import type { Example } from '../views.ts';

export const examples: Example[] = [
  {
    id: 'approval',
    title: 'Approve a write',
    description: 'The agent asks before it changes a file. Approve, edit or deny it.',
  },
  {
    id: 'verified-write',
    title: 'Write and verify',
    description: 'Policy allows the write, and a check must then confirm it.',
  },
  {
    id: 'refused-write',
    title: 'Refuse a write',
    description: 'Policy forbids the write. It is put on record and never sent.',
  },
  {
    id: 'lost-reply',
    title: 'Lose a reply',
    description: 'A write gets no answer. Check what happened, and record it.',
  },
  {
    id: 'report',
    title: 'Make a report',
    description: 'The simplest run: no tools, one answer, kept as an artifact.',
  },
];

export async function loadExample(id: string, workingDir: string) {
  if (!examples.some((example) => example.id === id))
    throw new ReinsError('not_found', 'There is no such example.');
  await mkdir(workingDir, { recursive: true });
  const getPath = (kind: string) => getBundledPath('resources', 'examples', `${id}.${kind}.json`);
  return {
    source: await loadAgent(getPath('config'), workingDir),
    event: await loadEvent(getPath('event')),
  };
}
