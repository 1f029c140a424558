import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';

async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** Stands between a client and a server on loopback, and can misbehave. `rewrite` changes what the server says. */
export async function startProxy(targetPort: number, rewrite = (text: string) => text) {
  const sockets = new Set<Socket>();
  const silenced = new WeakSet<Socket>();
  const forward = (from: Socket, to: Socket, change: (text: string) => string) => {
    sockets.add(from);
    from.on('data', (data) => silenced.has(from) || to.write(change(data.toString('latin1')), 'latin1'));
    from.on('error', () => from.destroy());
    from.on('close', () => silenced.has(from) || to.end());
  };
  const server = createServer((client) => {
    const target = connect(targetPort, '127.0.0.1');
    forward(client, target, (text) => text);
    forward(target, client, rewrite);
  });
  const drop = () => sockets.forEach((socket) => socket.destroy());
  return {
    port: await listenOnLoopback(server),
    /** The open connections stop forwarding, and stay open. */
    silence: () => sockets.forEach((socket) => silenced.add(socket)),
    drop,
    async stop() {
      drop();
      await once(server.close(), 'close');
    },
  };
}
