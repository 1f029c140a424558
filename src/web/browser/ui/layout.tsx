import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { formatAge, formatMoment } from '../format.js';
import type { Tone } from './states.js';

interface HeaderProps {
  title: string;
  icon?: ComponentChildren;
  /** Stands above the title. */
  trail?: { href: string; name: string }[];
  actions?: ComponentChildren;
  children?: ComponentChildren;
}

export function PageHeader({ title, icon, trail = [], actions, children }: HeaderProps): VNode {
  useEffect(() => void (document.title = `${title} · Meshflow`), [title]);
  return (
    <header class="page-header">
      {trail.length > 0 && (
        <nav class="trail" aria-label="Breadcrumbs">
          {trail.map(({ href, name }) => (
            <a key={href} href={href}>
              {name}
            </a>
          ))}
        </nav>
      )}
      <h1>
        {icon}
        <span>{title}</span>
      </h1>
      {children && <div class="cluster muted">{children}</div>}
      <div class="cluster actions">{actions}</div>
    </header>
  );
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <section class="section" aria-label={title}>
      <div class="spread">
        <h2>{title}</h2>
        {aside}
      </div>
      {children}
    </section>
  );
}

export interface Tab {
  href: string;
  label: string;
}

export function Tabs({ label, tabs, current }: { label: string; tabs: Tab[]; current: string }): VNode {
  const nav = useRef<HTMLElement>(null);
  useEffect(
    () => void nav.current?.querySelector('[aria-current]')?.scrollIntoView({ block: 'nearest', inline: 'center' }),
    [current],
  );
  return (
    <nav ref={nav} class="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a key={tab.href} href={tab.href} aria-current={tab.href === current ? 'page' : undefined}>
          {tab.label}
        </a>
      ))}
    </nav>
  );
}

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Age({ of }: { of: string }): VNode {
  return (
    <time dateTime={of} title={formatMoment(of)}>
      {formatAge(of)}
    </time>
  );
}

/** Wide content scrolls inside its box, which a keyboard must be able to reach. */
export function Scroller({ children }: { children: ComponentChildren }): VNode {
  return (
    <div class="scroller" tabIndex={0}>
      {children}
    </div>
  );
}
