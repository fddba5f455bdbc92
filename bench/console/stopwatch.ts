import type { Page } from '@playwright/test';
import type { Desk } from '../../e2e/testing/desk.ts';

/** What the window must come to show: an element, with this text in it. */
export type Sight = [selector: string, text: string];

/** Milliseconds, by the window's clock, from the next input event to the end of the frame that shows every sight. */
export async function timeTo(page: Page, sights: Sight[], act: () => Promise<unknown>) {
  const watch = await page.evaluateHandle((wanted) => {
    const shown = () =>
      wanted.every(([selector, text]) =>
        [...document.querySelectorAll(selector)].some((each) => each.textContent.includes(text)),
      );
    const ms = new Promise<number>((resolve, reject) => {
      const listening = new AbortController();
      const start = ({ timeStamp }: Event) => {
        listening.abort();
        const look = () => {
          if (shown()) setTimeout(() => resolve(performance.now() - timeStamp));
          else requestAnimationFrame(look);
        };
        requestAnimationFrame(look);
      };
      for (const type of ['click', 'keydown', 'input'])
        addEventListener(type, start, { capture: true, signal: listening.signal });
      setTimeout(
        () => reject(new Error(`The window never showed ${wanted.join(' and ')}.`)),
        60_000,
      );
    });
    return { ms };
  }, sights);
  await act();
  return watch.evaluate(({ ms }) => ms);
}

/** Watches the main process's event loop. The function that it gives stops that, and gives the longest delay in milliseconds. */
export async function watchStalls(desk: Desk): Promise<() => Promise<number>> {
  const delays = await desk.app.evaluateHandle(() => {
    const histogram = process
      .getBuiltinModule('perf_hooks')
      .monitorEventLoopDelay({ resolution: 2 });
    histogram.enable();
    return histogram;
  });
  return () => delays.evaluate((histogram) => (histogram.disable(), histogram.max / 1e6));
}
