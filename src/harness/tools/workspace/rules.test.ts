import { expect, onTestFinished, test, vi } from 'vitest';
import { checkWritable } from './rules.ts';

test('names that Windows cannot hold are refused there, and only there', () => {
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('linux');
  onTestFinished(() => platform.mockRestore());
  const names = ['nul', 'docs\\Aux.md', 'a.txt:hidden', 'notes./a', 'a '];
  for (const name of names) checkWritable(name);

  platform.mockReturnValue('win32');
  for (const name of names) expect(() => checkWritable(name)).toThrow('Windows does not allow');
  expect(() => checkWritable('a\\..\\b')).toThrow('contains ".."');
  for (const name of ['C:\\work\\a.txt', './console.ts', '.env']) checkWritable(name);
});
