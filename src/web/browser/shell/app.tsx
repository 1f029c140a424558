import { Menu, MessageSquare, Search } from 'lucide-preact';
import type { VNode } from 'preact';
import { LocationProvider, Route, Router, useLocation } from 'preact-iso/router';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { ShownNotice } from '../../../desk/reports.js';
import type { Run } from '../../../runs/run-schema.js';
import { pathOfPage } from '../addresses.js';
import type { Items } from '../api/client.js';
import { MeContext, useMe, type Me } from '../api/lookups.js';
import { forgetTyped } from '../api/use-kept.js';
import { useGet } from '../api/use-load.js';
import { AutonomyPage } from '../autonomy/autonomy-page.js';
import { ChecksPage } from '../autonomy/checks.js';
import { ChatPanel } from '../chat/chat-panel.js';
import { NewNodePage } from '../editor/new-node-page.js';
import { TeachPage } from '../editor/teach-page.js';
import { ChartsPage } from '../inbox/charts-page.js';
import { InboxPage } from '../inbox/inbox-page.js';
import { Bell, NoticesContext } from '../inbox/notices.js';
import { LIVE_MS } from '../inbox/run-rows.js';
import { RunsPage } from '../inbox/runs-page.js';
import { SetAsidePage } from '../inbox/set-aside-page.js';
import { useWhose } from '../inbox/whose.js';
import { TryPage } from '../mail/try-page.js';
import { DeletedPage } from '../node/deleted-page.js';
import { ImportPage } from '../node/import-page.js';
import { NodePage } from '../node/node-page.js';
import { RecallPage } from '../node/recall-page.js';
import { ProposalsPage } from '../proposals/proposals-page.js';
import { openReviewsApi, QueueContext } from '../review/queue.js';
import { RunPage } from '../run/run-page.js';
import { Palette } from '../search/palette.js';
import { SearchPage } from '../search/search-page.js';
import { SettingsPage } from '../settings/settings-page.js';
import { TrialPage } from '../trial/trial-page.js';
import { TrialsPage } from '../trial/trials-page.js';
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
  const [assignee] = useWhose();
  const everyMs = path === '/' ? LIVE_MS : LIVE_MS * 5;
  const queue = useGet<Items<Run>>(useMe() && openReviewsApi({ assignee }), { everyMs });
  const notices = useGet<Items<ShownNotice>>('/api/notices', { everyMs }).data?.items ?? [];
  const [menuButton, chatButton] = [useRef<HTMLButtonElement>(null), useRef<HTMLButtonElement>(null)];

  function closeChat(): void {
    setChatting(false);
    chatButton.current?.focus();
  }
  function onKeyDown({ key, target, defaultPrevented }: KeyboardEvent): void {
    if (key !== 'Escape' || defaultPrevented || document.querySelector('dialog[open]')) return;
    if (overlay === 'menu') {
      setOverlay(undefined);
      menuButton.current?.focus();
    } else if (isChatting && (target === chatButton.current || (target as Element).closest('.chat'))) closeChat();
  }
  useLayoutEffect(
    () => void (overlay === 'menu' && document.querySelector<HTMLElement>('.sidebar a')?.focus()),
    [overlay],
  );

  useShortcuts({ search: () => setOverlay('search'), chat: () => chatButton.current?.click() });
  useLayoutEffect(() => setOverlay(undefined), [url]);

  return (
    <NoticesContext.Provider value={notices}>
      <div
        class={`shell ${overlay === 'menu' ? 'with-menu' : ''} ${isChatting ? 'with-chat' : ''}`}
        onKeyDown={onKeyDown}
      >
        <a class="skip" href="#main">
          Skip to the content
        </a>
        <Sidebar openPath={openPath} queue={queue.data} />
        <header class="top-bar">
          <button
            type="button"
            ref={menuButton}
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
          <Bell />
          <button
            type="button"
            ref={chatButton}
            class="quiet"
            aria-expanded={isChatting}
            onClick={() => (isChatting ? closeChat() : setChatting(true))}
          >
            <MessageSquare /> Chat
          </button>
        </header>
        <main id="main" ref={main} tabIndex={-1}>
          <QueueContext.Provider value={queue}>
            <Router onRouteChange={() => main.current?.focus({ preventScroll: true })}>
              <Route path="/" component={InboxPage} />
              <Route path="/_charts" component={ChartsPage} />
              <Route path="/_autonomy" component={AutonomyPage} />
              <Route path="/_checks" component={ChecksPage} />
              <Route path="/_runs" component={RunsPage} />
              <Route path="/_set-aside" component={SetAsidePage} />
              <Route path="/_runs/:id" component={RunPage} />
              <Route path="/_try" component={TryPage} />
              <Route path="/_search" component={SearchPage} />
              <Route path="/_new" component={NewNodePage} />
              <Route path="/_teach" component={TeachPage} />
              <Route path="/_proposals" component={ProposalsPage} />
              <Route path="/_trials" component={TrialsPage} />
              <Route path="/_trials/:id" component={TrialPage} />
              <Route path="/_import" component={ImportPage} />
              <Route path="/_deleted" component={DeletedPage} />
              <Route path="/_recall" component={RecallPage} />
              <Route path="/_settings/:section?" component={SettingsPage} />
              <Route default component={NodePage} />
            </Router>
          </QueueContext.Provider>
        </main>
        {isChatting && <ChatPanel openPath={openPath} onClose={closeChat} />}
        {overlay === 'search' && <Palette context={openPath} onClose={() => setOverlay(undefined)} />}
      </div>
    </NoticesContext.Provider>
  );
}
