// Neither kind of message lies over a screen, where it could cover the buttons of a card.
import { CircleCheck, X } from 'lucide-react';
import { Toast } from 'radix-ui';
import { create } from 'zustand';
import { Notice } from '../ui/states.tsx';
import { Text } from '../ui/text.tsx';
import { navigate, useRoute } from './navigation.ts';

interface Message {
  tone: 'good' | 'bad';
  text: string;
  runId?: string;
}

const MOST_FAILURES = 3;

const useMessages = create<(Message & { id: string })[]>(() => []);

/** A confirmation replaces the one before it. A failure stays until it is dismissed. */
export function toast(message: Message): void {
  const failures = useMessages
    .getState()
    .filter(({ tone }) => tone === 'bad')
    .filter(({ text, runId }) => text !== message.text || runId !== message.runId);
  const kept = failures.slice(message.tone === 'bad' ? 1 - MOST_FAILURES : 0);
  useMessages.setState([...kept, { ...message, id: crypto.randomUUID() }], true);
}

export const reportError = (error: Error) => toast({ tone: 'bad', text: error.message });

function dismiss(id: string): void {
  useMessages.setState((messages) => messages.filter((message) => message.id !== id), true);
}

function ViewRun({ runId }: Pick<Message, 'runId'>) {
  const route = useRoute();
  if (!runId || (route.screen === 'run' && route.runId === runId)) return null;
  return (
    <button type="button" className="link" onClick={() => navigate({ screen: 'run', runId })}>
      View run
    </button>
  );
}

/** Below the screen, which makes room for them. */
export function Failures() {
  const failures = useMessages().filter(({ tone }) => tone === 'bad');
  return failures.map(({ id, text, runId }) => (
    <div key={id} className="failure">
      <Notice tone="bad" text={text}>
        <ViewRun runId={runId} />
        <button type="button" className="muted" aria-label="Dismiss" onClick={() => dismiss(id)}>
          <X />
        </button>
      </Notice>
    </div>
  ));
}

/** In the free part of the sidebar. */
export function Confirmation() {
  const message = useMessages().find(({ tone }) => tone === 'good');
  return (
    <Toast.Provider duration={5000}>
      {message && (
        <Toast.Root
          key={message.id}
          className="toast"
          data-tone="good"
          onOpenChange={() => dismiss(message.id)}
        >
          <CircleCheck className="toned" />
          <Toast.Description className="clamp prose" title={message.text}>
            <Text>{message.text}</Text>
          </Toast.Description>
          <ViewRun runId={message.runId} />
        </Toast.Root>
      )}
      <Toast.Viewport className="toasts" />
    </Toast.Provider>
  );
}
