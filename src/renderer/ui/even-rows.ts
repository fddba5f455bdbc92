import { useVirtualizer } from '@tanstack/react-virtual';
import { useRef } from 'react';

/** A list of rows of one height, of which only those in view are rendered. */
export function useEvenRows(count: number, height: number, padding = 0) {
  const scroller = useRef<HTMLDivElement>(null);
  // oxlint-disable-next-line react/incompatible-library -- The build does not use React Compiler.
  const list = useVirtualizer({
    count,
    getScrollElement: () => scroller.current,
    estimateSize: () => height,
    paddingStart: padding,
    paddingEnd: padding,
    scrollPaddingStart: padding,
    scrollPaddingEnd: padding,
    overscan: 6,
  });
  return { scroller, list };
}
