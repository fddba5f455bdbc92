import { type Page, test as base, expect } from '@playwright/test';
import { Desk } from './desk.ts';

export { expect };

export const test = base.extend<{ desk: Desk }>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  desk: async ({}, use) => {
    const desk = new Desk();
    await use(desk);
    await desk.clear();
    expect(desk.pageErrors).toEqual([]);
  },
});

export const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });

export const card = (page: Page, name: string) => page.getByRole('article', { name });

/** Waits until the card accepts a decision: it is fully rendered, and its review delay has elapsed. */
export const waitUntilDecidable = (page: Page, name: string) =>
  expect(
    card(page, name).locator('> .actions, > .form > .actions').locator('button').first(),
  ).toBeEnabled();

export const waits = (page: Page) =>
  page.getByRole('list', { name: 'Waits' }).getByRole('listitem');

export const runs = (page: Page) => page.getByRole('list', { name: 'Runs' }).getByRole('listitem');

export const timeline = (page: Page) => page.getByRole('list', { name: 'Timeline' });

export async function goTo(page: Page, screen: string) {
  await page.getByRole('navigation').getByRole('button', { name: screen }).click();
}

/** Runs the palette's first match. */
export async function command(page: Page, name: string) {
  await page.keyboard.press('ControlOrMeta+k');
  await page.getByRole('dialog').getByRole('combobox').fill(name);
  await page.getByRole('option', { name }).first().click();
}

/** The state beside the title of the Run screen. */
export async function expectState(page: Page, state: string) {
  await expect(
    page.getByRole('heading', { level: 1 }).getByText(state, { exact: true }),
  ).toBeVisible();
}

export async function openOnlyRun(page: Page) {
  await goTo(page, 'Runs');
  await runs(page).getByRole('button').first().click();
}

/** Fills in New run for the only agent there is. */
export async function launch(desk: Desk, page: Page, goal: string) {
  await desk.willChoose(desk.work);
  await goTo(page, 'New run');
  await page.getByLabel('Working folder').click();
  await expect(page.getByLabel('Working folder')).toContainText('~/shop');
  await page.getByLabel('Goal').fill(goal);
  await button(page, 'Launch').click();
}
