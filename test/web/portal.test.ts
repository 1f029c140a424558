import { afterAll, afterEach, beforeAll, describe, expect } from '@jest/globals';
import { CHROMIUM } from '../support/browser.js';
import { startPortal, type Portal } from './portal.js';
import { accessibility } from './suites/accessibility.js';
import { editing } from './suites/editing.js';
import { inertness } from './suites/inertness.js';
import { journey } from './suites/journey.js';
import { learning } from './suites/learning.js';
import { replacing } from './suites/replacing.js';
import { serving } from './suites/serving.js';
import { teamwork } from './suites/teamwork.js';

// The suites share one server and one browser, since starting those takes longer than most tests.
(CHROMIUM ? describe : describe.skip)('the portal', () => {
  let portal: Portal;
  beforeAll(async () => void (portal = await startPortal()));
  afterAll(() => portal.stop());
  afterEach(() => expect(portal.takeMishaps()).toEqual([]));

  describe('from the printed link', () => journey(() => portal));
  describe('as served', () => serving(() => portal));
  describe('when editing', () => editing(() => portal));
  describe('for a team', () => teamwork(() => portal));
  describe('with script in what it shows', () => inertness(() => portal));
  describe('when a file is replaced', () => replacing(() => portal));
  describe('when learning from reviews', () => learning(() => portal));
  describe('under axe, wide and light, and narrow and dark', () => accessibility(() => portal));
});
