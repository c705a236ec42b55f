// Requests at a fixed rate, whatever the server does. Bare sockets and ready-made bytes keep the generator cheap.
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { type Burst, type BuyerRequest, CONNECTIONS, toHttp } from './wrk.ts';

const LAST_ANSWER_MS = 30_000;

export interface Steady {
  answers: Burst['answers'];
  /** By request, on the clock of `performance.now()`. */
  dueAt: number[];
  /** From when each request was due, so that a wait for a connection or for the generator counts too. */
  delays: { kind: string; ms: number }[];
}

export async function sendSteadily(
  url: string,
  requests: BuyerRequest[],
  perSecond: number,
  connections = CONNECTIONS,
): Promise<Steady> {
  const { host, hostname, port } = new URL(url);
  const bytes = requests.map((request) => Buffer.from(toHttp(host, request)));
  const sockets = Array.from({ length: connections }, () => connect({ host: hostname, port: +port, noDelay: true }));
  await Promise.all(sockets.map((socket) => once(socket, 'connect')));

  const startAt = performance.now() + 100;
  const dueAt = requests.map((_, index) => startAt + (index * 1000) / perSecond);
  const run: Steady = { answers: {}, dueAt, delays: [] };
  const idle = [...sockets];
  const dueOn = new Map<Socket, number>();
  let [sent, answered] = [0, 0];

  function sendDue(): void {
    while (idle.length > 0 && (dueAt[sent] ?? Number.POSITIVE_INFINITY) <= performance.now()) {
      const socket = idle.shift() as Socket;
      dueOn.set(socket, dueAt[sent] as number);
      socket.write(bytes[sent++] as Buffer);
    }
  }

  const pacer = setInterval(sendDue, 1);
  let deadline: NodeJS.Timeout | undefined;
  try {
    return await new Promise((resolve, reject) => {
      const giveUp = () => reject(new Error(`Only ${answered} of ${requests.length} requests were answered`));
      deadline = setTimeout(giveUp, (requests.length * 1000) / perSecond + LAST_ANSWER_MS);
      for (const socket of sockets) {
        socket.on('error', reject).on('close', giveUp);
        onAnswer(socket, (kind) => {
          run.delays.push({ kind, ms: performance.now() - (dueOn.get(socket) as number) });
          run.answers[kind] = (run.answers[kind] ?? 0) + 1;
          idle.push(socket);
          if (++answered === requests.length) resolve(run);
          else sendDue();
        });
      }
    });
  } finally {
    clearInterval(pacer);
    clearTimeout(deadline);
    for (const socket of sockets) socket.destroy();
  }
}

/** For one request at a time. Answers are named as send-once.lua names them. */
function onAnswer(socket: Socket, take: (kind: string) => void): void {
  let text = '';
  socket.setEncoding('latin1').on('data', (chunk: string) => {
    text += chunk;
    const bodyAt = text.indexOf('\r\n\r\n') + 4;
    if (bodyAt < 4 || text.length < bodyAt + Number(/content-length: (\d+)/i.exec(text)?.[1])) return;
    const kind = `${text.slice(9, 12)} ${/"(?:code|status)":"(\w+)"/.exec(text)?.[1] ?? '-'}`;
    text = '';
    take(kind);
  });
}
