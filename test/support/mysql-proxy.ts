import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';

const COM_QUERY = 3;

function errorPacket(errno: number) {
  const packet = Buffer.from('....\xff..#HY000Max connect timeout reached while reaching hostgroup 0', 'latin1');
  packet.writeUIntLE(packet.length - 4, 0, 3);
  packet[3] = 1;
  packet.writeUInt16LE(errno, 5);
  return packet;
}

/**
 * Splits reads as SQL proxies do: a SELECT outside a transaction, and a read-only transaction, go to the replica.
 * Both servers are on loopback. It serves only logins without a password or TLS, and statements that come in one chunk.
 */
export async function openSplittingProxy(ports: { primary: number; replica: number }) {
  const sockets = new Set<Socket>();
  let errno: number | undefined;

  const server = createServer({ noDelay: true }, async (client) => {
    const [primary, replica] = [ports.primary, ports.replica].map((port) =>
      connect({ host: '127.0.0.1', port, noDelay: true }),
    );
    const all = [client, primary, replica];
    for (const socket of all) {
      sockets.add(socket);
      socket.on('error', () => {}).on('close', () => all.map((each) => each.destroy()));
    }
    const replicaReply = () => new Promise((resolve) => replica.once('data', resolve));
    let answering = primary;
    let inTransaction = false;
    await replicaReply();
    for (const socket of [primary, replica]) socket.on('data', (chunk) => socket === answering && client.write(chunk));

    client.on('data', async (chunk: Buffer) => {
      const isLogin = chunk[3] !== 0;
      const text = !isLogin && chunk[4] === COM_QUERY ? chunk.toString('latin1', 5) : '';
      if (text && errno) return void client.write(errorPacket(errno));
      if (!inTransaction) answering = /^select|^start transaction.*read only/.test(text) ? replica : primary;
      if (/^(start transaction|commit|rollback)/.test(text)) inTransaction = text.startsWith('start');
      if (isLogin || text.startsWith('set ')) {
        replica.write(chunk);
        await replicaReply();
      }
      answering.write(chunk);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    port: (server.address() as AddressInfo).port,
    /** Answers every statement with this error of its own, until it is called without one. */
    failWith(number?: number) {
      errno = number;
    },
    close() {
      for (const socket of sockets) socket.destroy();
      server.close();
    },
  };
}
