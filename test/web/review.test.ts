import { afterAll, afterEach, beforeAll, describe, expect } from '@jest/globals';
import { CHROMIUM } from '../support/browser.js';
import { openDesk, type Desk } from './desk.js';
import { clearingCards } from './review/clearing-cards.js';
import { aroundTheCard } from './review/around-the-card.js';
import { earning } from './review/earning.js';
import { twoClerks } from './review/two-clerks.js';

(CHROMIUM ? describe : describe.skip)('review in the portal', () => {
  let desk: Desk;
  beforeAll(async () => void (desk = await openDesk()));
  afterAll(() => desk.stop());
  afterEach(() => expect(desk.takeMishaps()).toEqual([]));

  describe('card by card', () => clearingCards(() => desk));
  describe('with two clerks', () => twoClerks(() => desk));
  describe('around the card', () => aroundTheCard(() => desk));
  describe('on the way to sending', () => earning(() => desk));
});
