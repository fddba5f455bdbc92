import { useMutation } from '@tanstack/react-query';
import { reportError } from '../shell/toasts.tsx';
import { applyChange } from './queries.ts';

type Changed = 'agents' | 'plugins' | 'settings' | 'index';

/** The props of a form that sends a request. `done` is called once the screen shows what has `changed`. */
export function useSubmit<Input = FormData, Reply = unknown>(
  send: (input: Input) => Promise<Reply>,
  done: (reply: Reply) => unknown,
  changed?: Changed,
) {
  const { isPending, error, mutate } = useMutation({
    mutationFn: send,
    async onSuccess(reply) {
      if (changed) await applyChange({ type: changed });
      await done(reply);
    },
    // Its input may hold a secret.
    gcTime: 0,
  });
  return { busy: isPending, error: error?.message, onSubmit: mutate };
}

/** For what a control sets at once, with no form to show a failure in. */
export const showWhenSent = (sent: Promise<void>, changed: Changed) =>
  void sent.then(() => applyChange({ type: changed }), reportError);
