// Questions on the terminal. Each rejects with an error that `isDismissal` knows on Ctrl-C, Ctrl-D or its signal.
import { checkbox, editor, input, password, rawlist } from '@inquirer/prompts';
import { REVIEW_DELAY_MS, escapeText } from '../../harness/format/index.ts';

const CTRL_C = '\u0003';
const onStderr = { output: process.stderr };

export const LEAVE = { key: 'l', name: 'Leave it waiting', value: 'leave' } as const;

class Dismissal extends Error {
  override readonly name = 'ExitPromptError';
}

export const isDismissal = (error: unknown) =>
  error instanceof Error && ['ExitPromptError', 'AbortPromptError'].includes(error.name);

/** Throws away keys until the keyboard is quiet, so that nothing typed or pasted earlier is an answer. */
export async function discardTypeAhead(): Promise<void> {
  const { stdin } = process;
  const quiet = Promise.withResolvers<void>();
  const timer = setTimeout(quiet.resolve, REVIEW_DELAY_MS);
  const discard = (keys: Buffer | string) => {
    if (keys.includes(CTRL_C)) quiet.reject(new Dismissal());
    else timer.refresh();
  };
  stdin.setRawMode(true).on('data', discard).resume();
  try {
    await quiet.promise;
  } finally {
    clearTimeout(timer);
    stdin.off('data', discard).pause().setRawMode(false);
  }
}

/** Nothing is preselected: an answer takes the choice's key, then Enter. */
export async function choose<Value extends string>(
  message: string,
  choices: { key: string; name: string; value: Value }[],
  signal?: AbortSignal,
): Promise<Value> {
  await discardTypeAhead();
  return rawlist({ message, choices }, { ...onStderr, signal });
}

/** False if the operator cancels or dismisses the question. */
export async function askConfirmation(message: string, action: string): Promise<boolean> {
  const answer = await choose(message, [
    { key: 'y', name: action, value: 'yes' },
    { key: 'n', name: 'Cancel', value: 'no' },
  ]).catch((error: unknown) => {
    if (!isDismissal(error)) throw error;
  });
  return answer === 'yes';
}

/** Any number of the choices. */
export function chooseSome<Value>(
  message: string,
  choices: { name: string; value: Value; checked: boolean }[],
  signal?: AbortSignal,
): Promise<Value[]> {
  return checkbox({ message, choices }, { ...onStderr, signal });
}

/** Undefined for an empty answer. */
export async function askText(message: string, signal?: AbortSignal): Promise<string | undefined> {
  return (await input({ message }, { ...onStderr, signal })).trim() || undefined;
}

/** In the operator's editor if one is named, and otherwise on one line. `text` takes the indent to use. */
export function askEdit(message: string, text: (indent: number) => string): Promise<string> {
  return process.env.VISUAL || process.env.EDITOR
    ? editor({ message, default: text(2), postfix: '.json', waitForUserInput: false }, onStderr)
    : input({ message, default: text(0), prefill: 'editable' }, onStderr);
}

export async function askSecret(name: string): Promise<string | undefined> {
  const message = `${escapeText(name)} is not set. Its value, for this command only:`;
  try {
    await discardTypeAhead();
    return (await password({ message, toggleMask: false }, onStderr)).trim() || undefined;
  } catch (error) {
    if (isDismissal(error)) return undefined;
    throw error;
  }
}
