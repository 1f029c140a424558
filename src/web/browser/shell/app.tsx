import { Menu, MessageSquare, Search } from 'lucide-preact';
import type { VNode } from 'preact';
import { LocationProvider, Route, Router, useLocation } from 'preact-iso/router';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Run } from '../../../runs/run.js';
import { pathOfPage } from '../addresses.js';
import type { Items } from '../api/client.js';
import { MeContext, type Me } from '../api/lookups.js';
import { forgetTyped } from '../api/use-kept.js';
import { useGet } from '../api/use-load.js';
import { ChatPanel } from '../chat/chat-panel.js';
import { NewNodePage } from '../editor/new-node-page.js';
import { ChartsPage } from '../inbox/charts-page.js';
import { InboxPage } from '../inbox/inbox-page.js';
import { LIVE_MS } from '../inbox/run-rows.js';
import { RunsPage } from '../inbox/runs-page.js';
import { SetAsidePage } from '../inbox/set-aside-page.js';
import { TryPage } from '../mail/try-page.js';
import { NodePage } from '../node/node-page.js';
import { openReviewsApi, QueueContext } from '../review/queue.js';
import { RunPage } from '../run/run-page.js';
import { Palette } from '../search/palette.js';
import { SearchPage } from '../search/search-page.js';
import { SettingsPage } from '../settings/settings-page.js';
import { Sidebar } from './sidebar.js';
import { useShortcuts } from './use-shortcuts.js';

export function App(): VNode {
  const me = useGet<Me>('/api/me');
  useEffect(() => me.data && forgetTyped(me.data.userId), [me.data?.userId]);
  return (
    <MeContext.Provider value={me.data}>
      <LocationProvider>
        <Shell />
      </LocationProvider>
    </MeContext.Provider>
  );
}

function Shell(): VNode {
  const { path, url } = useLocation();
  const [overlay, setOverlay] = useState<'menu' | 'search'>();
  const [isChatting, setChatting] = useState(false);
  const main = useRef<HTMLElement>(null);
  const openPath = path.startsWith('/_') ? '' : pathOfPage(path);
  const queue = useGet<Items<Run>>(openReviewsApi(), { everyMs: path === '/' ? LIVE_MS : LIVE_MS * 5 });

  useShortcuts({ search: () => setOverlay('search'), chat: () => setChatting((open) => !open) });
  useLayoutEffect(() => setOverlay(undefined), [url]);

  return (
    <div class={`shell ${overlay === 'menu' ? 'with-menu' : ''} ${isChatting ? 'with-chat' : ''}`}>
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <Sidebar openPath={openPath} queue={queue.data} />
      <header class="top-bar">
        <button
          type="button"
          class="quiet menu-button"
          aria-label="Menu"
          aria-expanded={overlay === 'menu'}
          onClick={() => setOverlay(overlay ? undefined : 'menu')}
        >
          <Menu />
        </button>
        <button type="button" class="search-button" aria-keyshortcuts="/" onClick={() => setOverlay('search')}>
          <Search /> Search <kbd aria-hidden="true">/</kbd>
        </button>
        <button type="button" class="quiet" aria-expanded={isChatting} onClick={() => setChatting(!isChatting)}>
          <MessageSquare /> Chat
        </button>
      </header>
      <main id="main" ref={main} tabIndex={-1}>
        <QueueContext.Provider value={queue}>
          <Router onRouteChange={() => main.current?.focus({ preventScroll: true })}>
            <Route path="/" component={InboxPage} />
            <Route path="/_charts" component={ChartsPage} />
            <Route path="/_runs" component={RunsPage} />
            <Route path="/_set-aside" component={SetAsidePage} />
            <Route path="/_runs/:id" component={RunPage} />
            <Route path="/_try" component={TryPage} />
            <Route path="/_search" component={SearchPage} />
            <Route path="/_new" component={NewNodePage} />
            <Route path="/_settings/:section?" component={SettingsPage} />
            <Route default component={NodePage} />
          </Router>
        </QueueContext.Provider>
      </main>
      {isChatting && <ChatPanel openPath={openPath} onClose={() => setChatting(false)} />}
      {overlay === 'search' && <Palette context={openPath} onClose={() => setOverlay(undefined)} />}
    </div>
  );
}
