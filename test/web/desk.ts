import type { Page } from 'playwright-core';
import type { MeshNode } from '../../src/mesh/node.js';
import type { Run } from '../../src/runs/run-schema.js';
import { startWorkshop } from '../support/workshop.js';
import { startPortal } from './portal.js';

export type Desk = Awaited<ReturnType<typeof openDesk>>;

/** The portal with a model and the workshop's mailbox. `admin` is at `page`, and a second clerk at `colleague`. */
export async function openDesk() {
  const workshop = await startWorkshop();
  const portal = await startPortal(workshop.env);
  const { json, put, smtp } = portal;
  await workshop.moveInto(portal.api, smtp.settings);
  await put('bea', { name: 'Bea', nodeType: 'User' });
  const content = { accessObject: 'bea', roles: [{ role: 'Editor' }] };
  await put('Workshop/_Access/bea_Access', { name: 'Bea', nodeType: 'AccessAssignment', content });
  const { url } = await json<{ url: string }>('/api/sign-in-links', { json: { userId: 'bea' } });
  return {
    ...portal,
    workshop,
    colleague: await portal.signIn(url),
    current: ({ id }: Run) => json<Run>(`/api/runs/${id}`),
    jobOf: ({ wrote }: Run) => json<MeshNode<Record<string, unknown>>>(`/api/nodes/${wrote[0]!.path}`),
    sentTo: ({ sender }: Run) =>
      smtp.received.filter(({ to }) => to.includes(sender!)).map(({ email }) => email.text?.trim()),
    stop: () => portal.stop().then(workshop.stop),
  };
}

export const cardOf = (page: Page, { title }: Run) => page.getByRole('article', { name: `Review of ${title}` });

export const replyBox = (page: Page, { sender }: Run) => page.getByLabel(`Reply to ${sender}`);

export async function openCard(page: Page, run: Run): Promise<void> {
  await page.goto(`/?review=${run.id}`);
  await cardOf(page, run).waitFor();
}

/** A card takes a verdict only once it has been on the screen for a moment. */
export async function pressToConfirm(page: Page, key = 'Enter'): Promise<void> {
  await page.getByRole('button', { name: /^Confirm/, disabled: false }).waitFor();
  await page.keyboard.press(key);
}
