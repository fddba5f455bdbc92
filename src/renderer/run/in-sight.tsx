import { type MouseEvent, type ReactNode, use } from 'react';
import { GuardContext } from '../ui/decision-guard.tsx';

/** Of the card or, if that is taller, of the room for it. */
const SHARE_IN_SIGHT = 0.75;

/** Returns whether the card was out of view, and so the event was cancelled. */
function scrollIfHidden(event: MouseEvent<HTMLElement>): boolean {
  const { currentTarget: card, target, detail: clicks } = event;
  const scroller = card.closest('.scroll');
  // A pointer reaches only what can be seen, and a dialog lies over the page.
  if (clicks > 0 || !scroller || !card.contains(target as Node)) return false;
  const own = card.getBoundingClientRect();
  const room = scroller.getBoundingClientRect();
  const seen = Math.min(own.bottom, room.bottom) - Math.max(own.top, room.top);
  if (seen >= SHARE_IN_SIGHT * Math.min(own.height, room.height)) return false;
  event.preventDefault();
  event.stopPropagation();
  card.scrollIntoView({ block: 'nearest' });
  return true;
}

/** While its card is scrolled away, a key or the palette brings it into view and presses nothing. */
export function InSight({ children }: { children: ReactNode }) {
  const guard = use(GuardContext);
  return (
    <div onClickCapture={(event) => scrollIfHidden(event) && guard?.restartDelay()}>{children}</div>
  );
}
