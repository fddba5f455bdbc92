// The open console of a site. It adds up the time of what is done in it.
import assert from 'node:assert/strict';
import type { Page } from '@playwright/test';
import type { Desk } from '../../e2e/testing/desk.ts';
import { button, goTo } from '../../e2e/testing/test.ts';
import type { Channel, Request } from '../../src/harness/service/index.ts';
import { call, until } from '../console/requests.ts';
import { type Sight, timeTo } from '../console/stopwatch.ts';
import type { Site } from './site.ts';

export class Window {
  /** Of requests, of waits, and from each input to its frame. Getting ready for an input does not count. */
  ms = 0;
  readonly page: Page;
  readonly #desk: Desk;
  readonly #site: Site;

  constructor(page: Page, desk: Desk, site: Site) {
    this.page = page;
    this.#desk = desk;
    this.#site = site;
  }

  async #timed<Result>(work: () => Promise<Result>): Promise<Result> {
    const start = performance.now();
    const result = await work();
    this.ms += performance.now() - start;
    return result;
  }

  /** One of the window's own requests. If it opens a file dialog, that chooses the site's `file`. */
  async ask<C extends Channel>(channel: C, request?: Request<C>, file?: string) {
    if (file) await this.#desk.willChoose(this.#site.at(file));
    return this.#timed(() => call(this.page, channel, request));
  }

  async succeeded(count: number): Promise<void> {
    const request = { offset: 0, limit: 1, status: 'succeeded' } as const;
    await this.#timed(() =>
      until(async () => (await call(this.page, 'runs.list', request)).total >= count),
    );
  }

  /** Approves the call with this title, once it is in the Inbox. */
  async approve(title: string): Promise<void> {
    const { runId, wait } = await this.#timed(() =>
      until(async () => (await call(this.page, 'inbox.list')).find((item) => item.call === title)),
    );
    assert(wait.reason === 'approval_required');
    await this.ask('run.answer', {
      runId,
      answer: { type: 'approve', invocationId: wait.invocationId },
    });
  }

  async timeTo(sight: Sight, act: () => Promise<unknown>): Promise<void> {
    this.ms += await timeTo(this.page, [sight], act);
  }

  goTo(screen: string): Promise<void> {
    return goTo(this.page, screen);
  }

  /** From a click on Inbox, in a page that has just been loaded. */
  async showInbox(sight: Sight): Promise<void> {
    await this.goTo('Runs');
    await this.page.reload();
    await this.page.getByLabel('Search runs').waitFor();
    await this.timeTo(sight, () => this.goTo('Inbox'));
  }

  async #firstCard(): Promise<void> {
    await this.goTo('Inbox');
    await this.page
      .getByRole('article')
      .getByRole('button', { name: 'Approve' })
      .click({ trial: true });
  }

  /** From the key that approves the first card until the Inbox counts one wait less. */
  async approveOne(): Promise<void> {
    await this.#firstCard();
    const sight: Sight = ['nav button', `Inbox${this.#site.size - 1}`];
    await this.timeTo(sight, () => this.page.keyboard.press('a'));
  }

  /** Selects every call in the Inbox, reviews them and approves them. */
  async approveAll(count: number): Promise<void> {
    const { page } = this;
    await this.#firstCard();
    await page.keyboard.press('Shift+X');
    const ready: Sight = ['[role=dialog] button:enabled', `Approve ${count} calls`];
    await this.timeTo(ready, () => page.keyboard.press('a'));
    await button(page, `Approve ${count} calls`).click({ trial: true });
    await this.timeTo(['body', `Approved ${count} calls`], () =>
      page.keyboard.press('ControlOrMeta+Enter'),
    );
  }

  /** From a click on Launch until the Run screen, which shows the run live, has this state. */
  async launch(state: string): Promise<void> {
    const { page } = this;
    await this.#desk.willChoose(this.#site.work);
    await this.goTo('New run');
    await page.getByLabel('Working folder').click();
    await page.getByLabel('Working folder').getByText('work').waitFor();
    await page.getByLabel('Goal').fill('Sweep');
    await button(page, 'Launch').click({ trial: true });
    await this.timeTo(['h1', state], () => button(page, 'Launch').click());
  }
}
