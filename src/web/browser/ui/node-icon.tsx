import {
  BookOpen,
  Bot,
  Box,
  Boxes,
  FileText,
  Folder,
  Inbox,
  Mail,
  MessagesSquare,
  Shapes,
  Signpost,
  Sparkles,
  User,
  type LucideIcon,
} from 'lucide-preact';
import type { VNode } from 'preact';
import { idOf } from '../../../mesh/paths.js';
import { isOwnFile } from '../addresses.js';

const TYPE_ICONS = new Map<string, LucideIcon>([
  ['Agent', Bot],
  ['Email', Mail],
  ['Instructions', BookOpen],
  ['Mailbox', Inbox],
  ['Markdown', FileText],
  ['Namespace', Folder],
  ['NodeType', Shapes],
  ['Purpose', Signpost],
  ['Skill', Sparkles],
  ['Space', Boxes],
  ['Thread', MessagesSquare],
  ['User', User],
]);

export function NodeIcon({ nodeType = 'Namespace', icon = '' }: { nodeType?: string; icon?: string }): VNode {
  const source = sourceOf(icon.trim());
  if (source) return <img class="node-icon" src={source} alt="" />;
  const Icon = TYPE_ICONS.get(idOf(nodeType)) ?? Box;
  return <Icon class="node-icon" />;
}

/** As an image, an SVG runs no script and loads nothing. */
function sourceOf(icon: string): string | undefined {
  if (!icon.startsWith('<svg')) return isOwnFile(icon) ? icon : undefined;
  const svg = /^<svg[^>]*\sxmlns=/.test(icon) ? icon : icon.replace('<svg', '<svg xmlns="http://www.w3.org/2000/svg"');
  return `data:image/svg+xml,${encodeURIComponent(svg.toWellFormed())}`;
}
