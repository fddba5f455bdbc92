import { expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool } from '../runtime/index.ts';
import { setUp } from '../testing/harness.ts';
import { finish } from '../testing/scripted-model.ts';

const echo = (name, effect) =>
  defineTool({
    name,
    effect,
    description: '',
    input: z.looseObject({}),
    execute: (input) => (input.lose ? Promise.reject(new Error('lost')) : { result: input }),
  });

const act = (id) => [{ tool: 'act', input: { id } }];
const check = (of, status) => [{ tool: 'check', input: { of, status } }];

function agent(mode, [actionType, verificationType], turns, externalIdField = 'result.id') {
  const tools = [
    { name: 'act', artifactType: actionType, externalIdField },
    {
      name: 'check',
      artifactType: verificationType,
      artifactProvenance: 'verified',
      subjectExternalIdField: 'result.of',
      subjectArtifactIdField: 'result.artifact',
      verificationStatusField: 'result.status',
    },
  ];
  return setUp({
    turns,
    tools: [echo('act', 'write'), echo('check', 'read')],
    config: { tools, profile: { completion: { mode } } },
  });
}

const UNMET = 'linked_observed_action_and_verification_required';
const checkByArtifact = ({ prompt }) => {
  const [artifact] = /[0-9a-f]{16}-a1/.exec(JSON.stringify(prompt));
  return [
    {
      type: 'tool-call',
      toolCallId: 'c',
      toolName: 'check',
      input: JSON.stringify({ artifact, status: 'passed' }),
    },
    finish(),
  ];
};

test.each([
  ['no action', [], UNMET],
  ['no verification', [act('1')], UNMET],
  ['a pass', [act('1'), check('1', 'passed')], 'action_verified'],
  ['a pass linked by artifact id', [act('1'), checkByArtifact], 'action_verified'],
  ['a pass of something else', [act('1'), check('2', 'passed')], UNMET],
  [
    'a pass with no link, of an action with no id',
    [act(undefined), check(undefined, 'passed')],
    UNMET,
  ],
  ['a pass from before the action', [check('1', 'passed'), act('1')], UNMET],
  ['a pass, then a failure', [act('1'), check('1', 'passed'), check('1', 'failed')], UNMET],
  [
    'a failure, then a pass',
    [act('1'), check('1', 'failed'), check('1', 'passed')],
    'action_verified',
  ],
  ['one of two actions verified', [act('1'), act('2'), check('2', 'passed')], UNMET],
  ['a status that is neither', [act('1'), check('1', 'ok')], UNMET],
])('a verification contract, given %s', async (_, turns, reason) => {
  const plain = await agent('action_with_verification', ['action', 'verification'], turns);
  const pipeline = await agent(
    'pipeline_verification',
    ['pipeline.run', 'pipeline.verification'],
    turns,
  );
  expect([(await plain.run()).run.reason, (await pipeline.run()).run.reason]).toEqual([
    reason,
    reason,
  ]);
});

test.each([
  [[act('fix/pool')], 'remote_branch_observed'],
  [[act(undefined)], 'observed_remote_branch_required'],
  [['I pushed fix/pool.'], 'observed_remote_branch_required'],
])('observed_remote_branch, given %j', async (turns, reason) => {
  const t = await agent('observed_remote_branch', ['scm.branch', 'x'], turns);
  expect((await t.run()).run.reason).toBe(reason);
});

test('the model is told once what is missing, then the run waits for a message', async () => {
  const t = await agent(
    'action_with_verification',
    ['action', 'verification'],
    [act('1'), 'Done.', 'Really.', check('1', 'passed')],
  );
  expect((await t.run()).run).toMatchObject({ state: 'waiting', reason: UNMET });
  expect(t.model.requests).toHaveLength(3);
  expect(t.model.requests[2].prompt.at(-1).content[0].text).toContain('has no verification');
  await t.answer({ type: 'message', text: 'Check it.' });
  expect((await t.resume()).run.reason).toBe('action_verified');
});

test('an attested write stands in for an observed one, with its id from the arguments', async () => {
  const t = await agent(
    'action_with_verification',
    ['action', 'verification'],
    [[{ tool: 'act', input: { id: '9', lose: true } }], check('9', 'passed')],
    'id',
  );
  const [{ id }] = (await t.run()).invocations;
  await t.answer({ type: 'resolve', invocationId: id, state: 'succeeded' });
  const { run, artifacts } = await t.resume();
  expect(artifacts[0]).toMatchObject({ type: 'action', provenance: 'attested', externalId: '9' });
  expect(run.reason).toBe('action_verified');
});

test.each([
  ['empty', [finish()]],
  ['cut off', [{ type: 'text-delta', id: 't', delta: 'The answer i' }, finish('length')]],
])('an answer that is %s delivers no solution', async (_, parts) => {
  const t = await setUp({ turns: [() => parts, () => parts] });
  expect(await t.run()).toMatchObject({
    run: { state: 'waiting', reason: 'solution_artifact_required' },
    artifacts: [],
  });
});
