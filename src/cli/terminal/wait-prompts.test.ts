import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { adding, example, openDesk, scripted, until, writing } from '../testing/desk.ts';

const CLEAR_LINE = '\u0015';
const CTRL_C = '\u0003';

describe.runIf(process.platform === 'linux')('on a terminal', () => {
  test('calls are approved, edited and denied at prompts', async () => {
    const desk = openDesk();
    desk.write('release', '');
    const terminal = desk.onTerminal('run', ...desk.files(adding('ask', 'one', 'two', 'three')));
    await terminal.answer('l) Leave', 'a\r');
    await terminal.answer('text: "two"', '');
    await terminal.answer('l) Leave', 'e\r');
    await terminal.answer('Arguments: {', `${CLEAR_LINE}{"text":"2"}\r`);
    await terminal.answer('Send the edited call?', 'a\r');
    await terminal.answer('text: "three"', '');
    await terminal.answer('l) Leave', 'd\r');
    await terminal.answer('Why?', 'Too many\r');
    expect((await terminal.ended).code).toBe(0);
    expect(terminal.screen()).toContain('│ Done.');
    expect(desk.read('effects.log')).toBe('one\n2\n');
  });

  test('a diff is shown, an approval lapses, and a grant answers later calls', async () => {
    const desk = openDesk();
    const config = writing('ask', { 'a.txt': 'keep\nnew\n' }, { 'b.txt': 'b' });
    fs.mkdirSync(path.join(desk.dir, 'workspace'));
    desk.write('workspace/a.txt', 'keep\nold\u001b[2J\n');
    const terminal = desk.onTerminal('run', ...desk.files(config));
    await terminal.answer('l) Leave', '');
    expect(terminal.screen()).toMatch(/│  keep\n +│ -old<U\+001B>\[2J\n +│ \+new\n/);
    desk.write('workspace/a.txt', 'keep\nmeanwhile\n');
    terminal.type('a\r');
    await until(() =>
      expect(terminal.screen()).toMatch(/-meanwhile[^]*approval lapsed[^]*l\) Leave/),
    );
    await terminal.answer('approval lapsed', 'g\r');
    await terminal.answer('Only where path matches', '*.txt\r');
    await terminal.answer('For how long?', 'r\r');
    await terminal.answer('Make this grant?', 'y\r');
    expect((await terminal.ended).code).toBe(0);
    expect(terminal.screen()).toMatch(/It would release\n.*Write a.txt/);
    expect(terminal.screen()).toMatch(/Succeeded: Write b.txt · allowed by .* standing grant/);
  });

  test('an unknown write is checked at the prompt', async () => {
    const terminal = openDesk().onTerminal('run', ...example('lost-reply'));
    await terminal.answer('c) Check now', 'c\r');
    await until(() =>
      expect(terminal.screen()).toMatch(/1042.md is as the write would leave it[^]*l\) Leave/),
    );
    terminal.type('l\r');
    expect((await terminal.ended).code).toBe(3);
  });

  test('type-ahead approves nothing, and text is shown whole but inert', async () => {
    const desk = openDesk();
    const escape = '\u001b]0;owned\u0007';
    const long = `${'x'.repeat(5000)}${escape}`;
    const config = adding('ask', `first\n${long}`);
    config.provider.script[0].text = escape;
    const terminal = desk.onTerminal('run', ...desk.files(config), '--state-dir', 'my runs');
    terminal.type('a\r'.repeat(20));
    await terminal.answer('l) Leave', '\r');
    await terminal.answer('A key must be entered', 'l\r');
    const { code, stdout } = await terminal.ended;
    expect(code).toBe(3);
    expect(stdout).not.toContain('\u001b]');
    expect(terminal.screen()).toContain(`${'x'.repeat(5000)}<U+001B>]0;owned<U+0007>`);
    expect(terminal.screen()).toMatch(/reins resume --run-id \w+ --state-dir 'my runs'/);
    expect(desk.read('effects.log')).toBeUndefined();
  });

  test('type-ahead is not sent to the model as a message', async () => {
    const desk = openDesk();
    const config = scripted([], { profile: { completion: { mode: 'observed_remote_branch' } } });
    const terminal = desk.onTerminal('run', ...desk.files(config));
    terminal.type('a\r'.repeat(20));
    await terminal.answer('A message for the model', '\r');
    expect((await terminal.ended).code).toBe(3);
    const [{ id }] = (await desk.reins('list')).json();
    const { timeline } = (await desk.reins('inspect', '--run-id', id)).json();
    expect(timeline.filter(({ type }) => type === 'message')).toEqual([]);
  });

  test('a secret is typed unseen, and an unknown write is resolved at a prompt', async () => {
    const desk = openDesk();
    const config = adding('allow-all', 'one');
    Object.assign(config.mcp[0], { envRefs: { TOKEN: 'NOTES_TOKEN' }, timeout: '2s' });
    const terminal = desk.onTerminal('run', ...desk.files(config));
    terminal.type('type-ahead\r');
    await terminal.answer('NOTES_TOKEN is not set', 'hunter2-hunter2\r');
    await terminal.answer('Did this write happen?', 'y\r');
    await terminal.answer('How do you know?', 'Read the log\r');
    await terminal.answer('Its output', '\r');
    const { code, stdout } = await terminal.ended;
    expect(code).toBe(0);
    expect(stdout).not.toContain('hunter2');
  });

  test('Ctrl-C pauses a run without cutting off its write, and asks nothing more', async () => {
    const desk = openDesk();
    const terminal = desk.onTerminal('run', ...desk.files(adding('allow-all', 'one')));
    await until(() => expect(desk.read('effects.log')).toBe('one\n'));
    terminal.type(CTRL_C);
    const [{ id }] = (await desk.reins('list')).json();
    const inspect = () => desk.reins('inspect', '--run-id', id);
    await until(async () => expect((await inspect()).stdout).toContain('pause_requested'));
    desk.write('release', '');
    expect((await terminal.ended).code).toBe(3);
    expect(terminal.screen()).toContain('Succeeded: Call notes.add');
    expect(terminal.screen()).toContain('Waiting (paused)');
  });
});
