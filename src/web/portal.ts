import { Router, type Request } from 'express';
import type { Portal } from '../http/app.js';
import type { Gate } from '../http/auth/gate.js';
import type { Services } from '../http/services.js';
import { idOf, MAX_PATH_LENGTH } from '../mesh/paths.js';
import { locate } from '../mesh/addresses/locate.js';
import { ASSET_ROUTE, createAssets } from './assets.js';
import { sendPage } from './document.js';

/** The browser part has the same list, in `shell/app.tsx`. */
const OWN_PAGES = {
  '/': 'Inbox',
  '/_charts': 'Charts',
  '/_autonomy': 'Autonomy',
  '/_checks': 'Checks',
  '/_runs': 'Runs',
  '/_set-aside': 'Set aside',
  '/_try': 'Try a message',
  '/_search': 'Search',
  '/_new': 'New',
  '/_teach': 'Teach',
  '/_proposals': 'Proposals',
  '/_trials{/:id}': 'Try old mail',
  '/_import': 'Import a list',
  '/_deleted': 'Deleted',
  '/_recall': 'Recall',
  '/_settings{/:section}': 'Settings',
};

export function createPortal({ store, runs, singleSignOn }: Services, admit: Gate): Portal {
  const assets = createAssets();
  const pages = Router({ caseSensitive: true }).get(ASSET_ROUTE, assets.serve);

  for (const [path, title] of Object.entries(OWN_PAGES)) {
    pages.get(path, async (req, res) => {
      await admit(req);
      sendPage(res, assets, { title });
    });
  }
  pages.get('/_runs/:id', async (req, res) => {
    const { caller } = await admit(req);
    sendPage(res, assets, { title: (await runs.get(caller, req.params.id)).title });
  });
  pages.get('/*path', async (req: Request<{ path: string[] }>, res, next) => {
    const address = req.params.path.join('/');
    if (address.length > MAX_PATH_LENGTH) return next();
    const { caller } = await admit(req);
    const { kind, node, path } = await locate(store.as(caller), address);
    if (kind === 'absent' || kind === 'deleted') sendPage(res.status(404), assets, { title: 'Not found' });
    else sendPage(res, assets, { title: node?.name ?? idOf(path), frameable: kind === 'area' });
  });

  return {
    pages,
    showLink: (signInAs, res) => sendPage(res, assets, { title: 'Sign in', signInAs }),
    showConsent: (consent, res) => sendPage(res, assets, { title: 'Allow a client', consent }),
    showProblem(problem, _req, res) {
      const title = problem.code === 'unauthenticated' ? 'Sign in' : problem.title;
      sendPage(res, assets, { title, problem, frameable: true, hasSingleSignOn: singleSignOn !== undefined });
    },
  };
}
