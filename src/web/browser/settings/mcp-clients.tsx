import { Plug } from 'lucide-preact';
import type { VNode } from 'preact';
import type { GrantInfo } from '../../../mcp/oauth/grants.js';
import { request, type Items } from '../api/client.js';
import { useMe } from '../api/lookups.js';
import { useGet } from '../api/use-load.js';
import { formatDay } from '../format.js';
import { ConfirmButton, Copyable } from '../ui/controls.js';
import { Badge, Section } from '../ui/layout.js';
import { Empty, Loaded } from '../ui/states.js';

export function McpClients(): VNode {
  const grants = useGet<Items<GrantInfo>>('/api/oauth/grants');
  return (
    <Section title="Connected clients" aside={<a href="/Doc/mcp">How to connect one</a>}>
      <Loaded from={grants}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={Plug} title="No client is connected">
              Give an MCP client the address below. It sends you here to allow it.
            </Empty>
          ) : (
            <ul class="rows">
              {items.map((grant) => (
                <GrantRow key={grant.id} {...grant} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <Copyable label="Address for MCP clients" text={`${location.origin}/mcp`} />
    </Section>
  );
}

function GrantRow({ id, userId, clientName, returnsTo, isReadOnly, createdAt, lastUsedAt }: GrantInfo): VNode {
  const facts = [
    useMe()?.isAdmin && `acts as ${userId}`,
    returnsTo,
    `allowed ${formatDay(createdAt)}`,
    lastUsedAt ? `last used ${formatDay(lastUsedAt)}` : 'never used',
  ];
  return (
    <li class="row">
      <span class="main">
        <strong>{clientName}</strong>
        <small>{facts.filter(Boolean).join(' · ')}</small>
      </span>
      <Badge>{isReadOnly ? 'Reads only' : 'Reads and changes'}</Badge>
      <ConfirmButton
        label="Revoke"
        question={`Revoke “${clientName}”?`}
        act={() => request(`/api/oauth/grants/${id}`, { method: 'DELETE' })}
      >
        Its next call is refused. Runs that it has started go on.
      </ConfirmButton>
    </li>
  );
}
