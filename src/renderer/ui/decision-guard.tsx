// Blocks a decision until its card or dialog has been fully rendered for `REVIEW_DELAY_MS`.
import { type ReactNode, createContext, use, useLayoutEffect, useState } from 'react';
import { createStore, useStore } from 'zustand';
import { REVIEW_DELAY_MS } from '../../harness/format/index.ts';

/** The delay of a card that replaced another without the operator expecting it. */
const REPLACEMENT_DELAY_MS = 1500;

function createGuard() {
  const isBlocked = createStore(() => true);
  let holdCount = 0;
  let delayMs = REVIEW_DELAY_MS;
  let frame = 0;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function restartDelay(): void {
    cancelAnimationFrame(frame);
    clearTimeout(timer);
    isBlocked.setState(true);
    if (holdCount > 0) return;
    // The delay starts at the next paint, which a hidden window does not reach.
    frame = requestAnimationFrame(() => {
      timer = setTimeout(() => {
        delayMs = REVIEW_DELAY_MS;
        isBlocked.setState(false);
      }, delayMs);
    });
  }

  /** Blocks until the returned function is called, and for the delay after that. */
  function acquireHold(): () => void {
    holdCount++;
    restartDelay();
    return () => {
      holdCount--;
      restartDelay();
    };
  }

  function extendDelay(): void {
    delayMs = REPLACEMENT_DELAY_MS;
    restartDelay();
  }

  return { isBlocked, restartDelay, extendDelay, acquireHold };
}

export const GuardContext = createContext<ReturnType<typeof createGuard> | undefined>(undefined);

const NEVER_BLOCKED = createStore(() => false);
const uncovered = new EventTarget();

/** Restarts every guard's delay, because a dialog no longer covers the page. */
export const notifyUncovered = () => void uncovered.dispatchEvent(new Event('uncovered'));

interface Props {
  /** A change of this value restarts the delay. */
  subject?: unknown;
  children: ReactNode;
}

/** Applies to every `Button` inside it that `decides`, however that button is activated. */
export function DecisionGuard({ subject, children }: Props) {
  const [guard] = useState(createGuard);
  useLayoutEffect(() => {
    const listeners = new AbortController();
    const options = { signal: listeners.signal };
    uncovered.addEventListener('uncovered', guard.restartDelay, options);
    document.addEventListener('visibilitychange', guard.restartDelay, options);
    guard.restartDelay();
    return () => listeners.abort();
  }, [guard, subject]);
  return <GuardContext value={guard}>{children}</GuardContext>;
}

/** Blocks the enclosing guard while `isPending`: content that the decision covers is not rendered yet. */
export function useGuardHold(isPending: boolean): void {
  const guard = use(GuardContext);
  useLayoutEffect(() => (isPending ? guard?.acquireHold() : undefined), [guard, isPending]);
}

/** Restarts the enclosing guard's delay whenever `subject` changes. */
export function useGuardSubject(subject: unknown): void {
  const guard = use(GuardContext);
  useLayoutEffect(() => guard?.restartDelay(), [guard, subject]);
}

/** If `isReplacement`, the enclosing guard next unblocks after `REPLACEMENT_DELAY_MS`. */
export function useReplacementDelay(isReplacement: boolean): void {
  const guard = use(GuardContext);
  useLayoutEffect(() => (isReplacement ? guard?.extendDelay() : undefined), [guard, isReplacement]);
}

/** `acceptPress` is false for a blocked press. That restarts the delay, so a burst of presses decides nothing. */
export function useGuardedPress(decides: boolean) {
  const enclosingGuard = use(GuardContext);
  const guard = decides ? enclosingGuard : undefined;
  const isBlocked = useStore(guard?.isBlocked ?? NEVER_BLOCKED);
  const [wasIgnored, setWasIgnored] = useState(false);
  function acceptPress(): boolean {
    const isIgnored = guard?.isBlocked.getState() ?? false;
    setWasIgnored(isIgnored);
    if (isIgnored) guard?.restartDelay();
    return !isIgnored;
  }
  return { isBlocked, wasIgnored, acceptPress };
}
