import { connect } from 'node:net';
import type { Json } from './api.ts';

const CONNECTIONS = 8;
const DEPTH = 64;

export interface Piped {
  path: string;
  bearer?: string;
  /** Makes it a POST. */
  body?: Json;
}

function wireForm({ path, bearer, body }: Piped) {
  const json = body === undefined ? '' : JSON.stringify(body);
  const login = bearer ? `authorization: Bearer ${bearer}\r\n` : '';
  const content = json && `content-type: application/json\r\ncontent-length: ${Buffer.byteLength(json)}\r\n`;
  return `${json ? 'POST' : 'GET'} ${path} HTTP/1.1\r\nhost: test\r\n${login}${content}\r\n${json}`;
}

/** Sends `count` pipelined requests, at a fraction of a full client's cost. Counts answers as `409 sold_out` or `200`. */
export async function pipeline(url: string, count: number, request: (index: number) => Piped) {
  const answers: Record<string, number> = {};
  let next = 0;

  async function drive() {
    const socket = connect({ host: '127.0.0.1', port: Number(new URL(url).port), noDelay: true }).setEncoding('latin1');
    let [awaited, unread] = [0, ''];
    const sendMore = () => {
      let text = '';
      for (; awaited < DEPTH && next < count; awaited++) text += wireForm(request(next++));
      socket.write(text);
      return awaited > 0;
    };
    if (!sendMore()) return void socket.destroy();
    for await (const chunk of socket) {
      unread += chunk;
      for (let headEnd = unread.indexOf('\r\n\r\n'); headEnd >= 0; headEnd = unread.indexOf('\r\n\r\n')) {
        const end = headEnd + 4 + Number(/content-length: (\d+)/i.exec(unread.slice(0, headEnd))?.[1] ?? 0);
        if (unread.length < end) break;
        const status = unread.slice(9, 12);
        const kind = status < '400' ? status : `${status} ${JSON.parse(unread.slice(headEnd, end)).code}`;
        answers[kind] = (answers[kind] ?? 0) + 1;
        unread = unread.slice(end);
        awaited--;
      }
      if (awaited === 0 && !sendMore()) return;
    }
    throw new Error(`The connection closed with ${awaited} requests unanswered`);
  }

  await Promise.all(Array.from({ length: CONNECTIONS }, drive));
  return answers;
}
