import {
  Archive,
  ChartColumn,
  FlaskConical,
  GraduationCap,
  History,
  Inbox,
  Lightbulb,
  LogOut,
  Settings,
  ShieldCheck,
  Trash2,
} from 'lucide-preact';
import type { VNode } from 'preact';
import { useLocation } from 'preact-iso/router';
import { BUILT_IN } from '../../../providers/model.js';
import type { Run } from '../../../runs/run-schema.js';
import { ApiError, problemOf, request, type Items } from '../api/client.js';
import { useIsEditor, useMe } from '../api/lookups.js';
import { useAction } from '../api/use-action.js';
import { forgetTyped } from '../api/use-kept.js';
import { countOf } from '../format.js';
import { ReadyCount } from '../proposals/ready-count.js';
import { awaitsReview } from '../review/queue.js';
import { Failure } from '../ui/states.js';
import { Logo } from './logo.js';
import { Tree } from './tree.js';

const LINKS = [
  { href: '/', label: 'Inbox', icon: Inbox, pages: /^\/($|_runs)/ },
  { href: '/_set-aside', label: 'Set aside', icon: Archive, pages: /^\/_set-aside/ },
  { href: '/_charts', label: 'Charts', icon: ChartColumn, pages: /^\/_charts/ },
  { href: '/_autonomy', label: 'Autonomy', icon: ShieldCheck, pages: /^\/_(autonomy|checks)/ },
  { href: '/_try', label: 'Try a message', icon: FlaskConical, pages: /^\/_try/, isForEditors: true },
  { href: '/_trials', label: 'Try old mail', icon: History, pages: /^\/_trials/, isForEditors: true },
  { href: '/_teach', label: 'Teach', icon: GraduationCap, pages: /^\/_teach/, isForEditors: true },
  { href: '/_proposals', label: 'Proposals', icon: Lightbulb, pages: /^\/_proposals/, isForEditors: true },
  { href: '/_deleted', label: 'Deleted', icon: Trash2, pages: /^\/_deleted/, isForEditors: true },
  { href: '/_settings', label: 'Settings', icon: Settings, pages: /^\/_settings/ },
];

export function Sidebar({ openPath, queue }: { openPath: string; queue?: Items<Run> }): VNode {
  const { path } = useLocation();
  const me = useMe();
  const waiting = { ...queue, items: queue?.items.filter(awaitsReview) ?? [] };
  const isEditor = useIsEditor();
  const action = useAction();
  async function signOut(): Promise<void> {
    await request('/api/session', { method: 'DELETE' }).catch((error: unknown) => {
      const { code, detail } = problemOf(error);
      if (code !== 'unauthenticated') throw new ApiError({ code, detail: `You are still signed in. ${detail}` });
    });
    if (me) forgetTyped(me.userId, Infinity);
    location.assign('/');
    // Nothing is to be loaded again.
    await new Promise(() => undefined);
  }
  return (
    <nav class="sidebar" aria-label="Main">
      <Logo />
      <ul>
        {LINKS.filter(({ isForEditors }) => isEditor || !isForEditors).map(({ href, label, icon: Icon, pages }) => (
          <li key={href}>
            <a class="item" href={href} aria-current={pages.test(path) ? 'page' : undefined}>
              <Icon /> {label}
              {href === '/' && waiting.items.length > 0 && (
                <span class="count" title="Waiting for review">
                  {countOf(waiting)}
                </span>
              )}
              {href === '/_proposals' && <ReadyCount isLive={pages.test(path)} />}
            </a>
          </li>
        ))}
      </ul>
      <Tree openPath={openPath} />
      <Failure problem={action.problem} />
      {me && (
        <div class="account">
          <div>
            <strong>{me.name}</strong>
            <small>{me.engine === BUILT_IN ? 'Built-in engine' : me.engine}</small>
          </div>
          <button
            type="button"
            class="quiet"
            aria-label="Sign out"
            title="Sign out"
            onClick={() => action.run(signOut)}
          >
            <LogOut />
          </button>
        </div>
      )}
    </nav>
  );
}
