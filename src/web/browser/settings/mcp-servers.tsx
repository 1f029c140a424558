import { Server } from 'lucide-preact';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { ServerState } from '../../../mcp/outside/oauth/connections.js';
import { post, type Items } from '../api/client.js';
import { useAction } from '../api/use-action.js';
import { useGet } from '../api/use-load.js';
import { formatDay } from '../format.js';
import { ConfirmButton } from '../ui/controls.js';
import { Badge, Section } from '../ui/layout.js';
import { Empty, Failure, Loaded, Notice, type Tone } from '../ui/states.js';

const STATES: Record<ServerState['state'], [Tone, string]> = {
  connected: ['good', 'Connected'],
  not_connected: ['neutral', 'Not connected'],
  ended: ['warn', 'Its grant has ended'],
  unused: ['warn', 'No longer used'],
};

export function McpServers(): VNode {
  const servers = useGet<Items<ServerState>>('/api/mcp-servers');
  const action = useAction();
  const [unconfirmed, setUnconfirmed] = useState<string>();
  async function connect(path: string): Promise<void> {
    location.assign((await post<{ url: string }>('/api/mcp-servers/connect', { path })).url);
  }
  async function disconnect({ path, name }: ServerState): Promise<void> {
    const { isRevoked } = await post<{ isRevoked: boolean }>('/api/mcp-servers/disconnect', { path });
    setUnconfirmed(isRevoked ? undefined : name);
  }
  const row = (server: ServerState): VNode => {
    const { path, name, url, state, connectedAt } = server;
    const [tone, label] = STATES[state];
    return (
      <li class="row" key={`${path} ${url}`}>
        <span class="main">
          <strong>{name}</strong>
          <small>{[url, connectedAt && `connected ${formatDay(connectedAt)}`].filter(Boolean).join(' · ')}</small>
        </span>
        <Badge tone={tone}>{label}</Badge>
        {(state === 'not_connected' || state === 'ended') && (
          <button type="button" disabled={action.busy} onClick={() => action.run(() => connect(path))}>
            Connect
          </button>
        )}
        {state !== 'not_connected' && (
          <ConfirmButton label="Disconnect" question={`Disconnect “${name}”?`} act={() => disconnect(server)}>
            Its tokens are deleted, and runs go without its tools until it is connected again.
          </ConfirmButton>
        )}
      </li>
    );
  };
  return (
    <Section title="Outside servers" aside={<a href="/Doc/outside-tools">How to add one</a>}>
      <p class="muted">
        Connect a server that asks for a sign-in. Every run that may use it then acts there as the account you choose.
      </p>
      <Loaded from={servers}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={Server} title="Nothing to connect" />
          ) : (
            <ul class="rows">{items.map(row)}</ul>
          )
        }
      </Loaded>
      <Failure problem={action.problem} />
      {unconfirmed && (
        <Notice tone="warn">{unconfirmed} did not confirm that. Remove Meshflow's access there too.</Notice>
      )}
    </Section>
  );
}
