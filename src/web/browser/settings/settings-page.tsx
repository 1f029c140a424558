import type { VNode } from 'preact';
import { useMe, type Me } from '../api/lookups.js';
import { PageHeader, Tabs } from '../ui/layout.js';
import { Erase } from './erase.js';
import { Mailboxes } from './mailboxes.js';
import { McpClients } from './mcp-clients.js';
import { McpServers } from './mcp-servers.js';
import { Models } from './models.js';
import { NoticeChoices } from './notice-choices.js';
import { People } from './people.js';
import { Tokens } from './tokens.js';

const SECTIONS: { id: string; label: string; View: () => VNode; isFor?: (me: Me) => boolean }[] = [
  { id: 'mailboxes', label: 'Mailboxes', View: Mailboxes, isFor: ({ edits }) => edits.length > 0 },
  { id: 'people', label: 'People', View: People, isFor: ({ grants }) => grants.length > 0 },
  { id: 'notices', label: 'Notices', View: NoticeChoices },
  { id: 'tokens', label: 'Tokens', View: Tokens },
  { id: 'mcp', label: 'MCP', View: Mcp },
  { id: 'models', label: 'Models', View: Models, isFor: () => false },
  { id: 'erase', label: 'Erase', View: Erase, isFor: () => false },
];

function Mcp(): VNode {
  return (
    <>
      <McpClients />
      {useMe()?.isAdmin && <McpServers />}
    </>
  );
}

export function SettingsPage({ section }: { section?: string }): VNode {
  const me = useMe();
  const offered = SECTIONS.filter(({ isFor }) => me && (me.isAdmin || (isFor?.(me) ?? true)));
  const shown = offered.find(({ id }) => id === section) ?? offered[0];
  const tabs = offered.map(({ id, label }) => ({ href: `/_settings/${id}`, label }));
  return (
    <>
      <PageHeader title="Settings" />
      <Tabs label="Settings" tabs={tabs} current={`/_settings/${shown?.id}`} />
      {shown && <shown.View />}
    </>
  );
}
