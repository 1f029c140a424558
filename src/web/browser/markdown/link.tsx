import type { ComponentChildren, VNode } from 'preact';
import { isOwnFile, nodePage } from '../addresses.js';
import { resolvePath } from './references.js';

const SAFE_PROTOCOLS = ['http:', 'https:', 'mailto:', 'tel:'];

/** A link that someone else wrote. One that could run script stays text. */
export function Link({ to, from = '', children }: { to: string; from?: string; children: ComponentChildren }): VNode {
  if (to.startsWith('#')) return <a href={`#section-${to.slice(1)}`}>{children}</a>;
  const outside = URL.parse(to);
  if (outside && !SAFE_PROTOCOLS.includes(outside.protocol)) return <span>{children}</span>;
  if (!outside && !isOwnFile(to)) return <a href={pageOf(to, from)}>{children}</a>;
  return (
    <a href={to} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

function pageOf(to: string, from: string): string {
  if (to.startsWith('@')) return nodePage(resolvePath(to.slice(1), from));
  // An imported file links to its neighbour as `other.md`.
  const isFile = /\.md(#|$)/.test(to);
  const base = `${location.origin}${nodePage(from)}${isFile || !from ? '' : '/'}`;
  const url = URL.parse(to.replace(/\.md(?=#|$)/, ''), base);
  return url ? url.pathname.replace(/^\/+/, '/') + url.search : '/';
}
