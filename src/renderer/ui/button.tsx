import { LoaderCircle, type LucideIcon } from 'lucide-react';
import { type MouseEvent, type ReactNode, useRef } from 'react';
import { useGuardedPress } from './decision-guard.tsx';
import { keyLabel, useKey } from './keys.ts';

interface Props {
  children: ReactNode;
  /** Without it, the button submits its form. */
  onPress?: () => void;
  kind?: 'plain' | 'primary' | 'danger' | 'quiet';
  icon?: LucideIcon;
  /** A shortcut, such as `a` or `mod+enter`. It is shown on the button. */
  keys?: string;
  /** Lists it in the command palette, as any button with a shortcut is. */
  inPalette?: boolean;
  /** For a button that turns something on and off. */
  pressed?: boolean;
  /** It answers a wait, so the enclosing `DecisionGuard` applies. */
  decides?: boolean;
  busy?: boolean;
  disabled?: boolean;
}

export function Button({ children, onPress, kind = 'plain', icon: Icon, keys, ...state }: Props) {
  const button = useRef<HTMLButtonElement>(null);
  useKey(keys, () => button.current?.click(), { whileTyping: keys === 'escape', owner: button });
  const { isBlocked, wasIgnored, acceptPress } = useGuardedPress(state.decides ?? false);
  function handleClick(event: MouseEvent): void {
    // The second click of a double click must not activate a button that replaced the first one.
    if (acceptPress() && event.detail <= 1) onPress?.();
    else event.preventDefault();
  }
  return (
    <>
      <button
        ref={button}
        type={onPress ? 'button' : 'submit'}
        className="button"
        data-kind={kind}
        aria-pressed={state.pressed}
        data-keys={keys ?? (state.inPalette ? '' : undefined)}
        disabled={state.disabled || state.busy}
        aria-disabled={isBlocked || undefined}
        onClick={handleClick}
      >
        {state.busy ? <LoaderCircle className="spin" /> : Icon && <Icon />}
        {children}
        {keys && <kbd aria-hidden>{keyLabel(keys)}</kbd>}
      </button>
      {wasIgnored && (
        <output className="ignored-press muted small">
          Press ignored: this had only just appeared. Review it, then press again.
        </output>
      )}
    </>
  );
}
