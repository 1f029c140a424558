import { Archive, ChartColumn, FlaskConical, Inbox, LogOut, Settings } from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import type { Run } from '../../../runs/run.js';
import { request, type Items } from '../api/client.js';
import { useMe } from '../api/lookups.js';
import { forgetTyped } from '../api/use-kept.js';
import { countOf } from '../format.js';
import { awaitsReview } from '../review/queue.js';
import { Logo } from './logo.js';
import { Tree } from './tree.js';

const LINKS = [
  { href: '/', label: 'Inbox', icon: Inbox, pages: /^\/($|_runs)/ },
  { href: '/_set-aside', label: 'Set aside', icon: Archive, pages: /^\/_set-aside/ },
  { href: '/_charts', label: 'Charts', icon: ChartColumn, pages: /^\/_charts/ },
  { href: '/_try', label: 'Try a message', icon: FlaskConical, pages: /^\/_try/ },
  { href: '/_settings', label: 'Settings', icon: Settings, pages: /^\/_settings/ },
];

export function Sidebar({ openPath, queue }: { openPath: string; queue?: Items<Run> }): VNode {
  const { path } = useLocation();
  const me = useMe();
  const waiting = { ...queue, items: queue?.items.filter(awaitsReview) ?? [] };
  function signOut(): void {
    if (me) forgetTyped(me.userId, Infinity);
    void request('/api/session', { method: 'DELETE' }).finally(() => location.assign('/'));
  }
  return (
    <nav class="sidebar" aria-label="Main">
      <Logo />
      <ul>
        {LINKS.map(({ href, label, icon: Icon, pages }) => (
          <li key={href}>
            <a class="item" href={href} aria-current={pages.test(path) ? 'page' : undefined}>
              <Icon /> {label}
              {href === '/' && waiting.items.length > 0 && (
                <span class="count" title="Waiting for review">
                  {countOf(waiting)}
                </span>
              )}
            </a>
          </li>
        ))}
      </ul>
      <Tree openPath={openPath} />
      {me && (
        <div class="account">
          <div>
            <strong>{me.name}</strong>
            <small>{me.engine === 'builtin' ? 'Built-in engine' : me.engine}</small>
          </div>
          <button type="button" class="quiet" aria-label="Sign out" title="Sign out" onClick={signOut}>
            <LogOut />
          </button>
        </div>
      )}
    </nav>
  );
}
