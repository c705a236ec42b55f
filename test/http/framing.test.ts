// @module-tag slow
// Each runtime has its own HTTP parser. If one misjudged where a request ends, a buyer behind a proxy could get
// another's answer. So the built program meets the same bytes on both.
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { bodyOf, eventually, SKU } from '../support/api.ts';
import { rawPost, times } from '../support/crowds.ts';
import { spawnEngine } from '../support/engine.ts';
import { describeUnless } from '../support/missing.ts';
import { bunProgram, RUNTIMES } from '../support/runtimes.ts';
import { describeMissing, findProgram } from '../support/servers/programs.ts';

const lines = (...parts: string[]) => parts.join('\r\n');
const get = (path: string, ...headers: string[]) => lines(`GET ${path} HTTP/1.1`, 'Host: x', ...headers, '', '');
const LAST = get('/healthz', 'Connection: close');
/** In place of a piece to write: wait for an answer. */
const WAIT = '';
const CHUNKED = 'Transfer-Encoding: chunked';
const chunks = (...parts: string[]) =>
  `${parts.map((part) => `${part.length.toString(16)}\r\n${part}\r\n`).join('')}0\r\n\r\n`;

/** Headers, and the body after them. */
const UNCLEAR_BODIES: Record<string, [string[], string]> = {
  'two lengths': [['Content-Length: 2', 'Content-Length: 3'], '{} '],
  'a list of lengths': [['Content-Length: 2, 3'], '{} '],
  'a negative length': [['Content-Length: -2'], '{}'],
  'a length with a sign': [['Content-Length: +2'], '{}'],
  'a length in hex': [['Content-Length: 0x2'], '{}'],
  'an empty length': [['Content-Length: '], ''],
  'a length beyond 64 bits': [['Content-Length: 18446744073709551618'], '{}'],
  'a length and chunks': [['Content-Length: 5', CHUNKED], chunks('{}')],
  'chunks and a length': [[CHUNKED, 'Content-Length: 5'], chunks('{}')],
  'an unknown coding': [['Transfer-Encoding: xchunked'], chunks('{}')],
  'chunks that are not the last coding': [[`${CHUNKED}, identity`], chunks('{}')],
  'a space before the colon': [['Transfer-Encoding : chunked'], chunks('{}')],
  'a folded header': [['Transfer-Encoding:', ' chunked'], chunks('{}')],
  'a header that ends in a bare LF': [['X-Note: a\nContent-Length: 2'], '{}'],
  'a header that ends in a bare CR': [['X-Note: a\rContent-Length: 2'], '{}'],
  'a NUL in a header': [['X-Note: a\0b', 'Content-Length: 2'], '{}'],
  'a chunk size that is not hex': [[CHUNKED], lines('2x', '{}', '0', '', '')],
  'a chunk size beyond 64 bits': [[CHUNKED], lines('10000000000000002', '{}', '0', '', '')],
  'a chunk that is longer than its size': [[CHUNKED], lines('2', '{}  ', '0', '', '')],
  'a chunk size that ends in a bare LF': [[CHUNKED], lines('2\n{}', '0', '', '')],
  'a bare LF in a chunk extension': [[CHUNKED], lines('2;a\nb', '{}', '0', '', '')],
};

for (const runtime of RUNTIMES) {
  const missing = runtime === 'bun' && !findProgram(bunProgram) ? describeMissing(bunProgram) : undefined;
  describeUnless(missing, `HTTP on ${runtime}`, () => {
    let engine: Awaited<ReturnType<typeof spawnEngine>>;
    beforeAll(async () => {
      const folder = mkdtempSync(join(tmpdir(), 'spillway-test-'));
      engine = await spawnEngine({ SPILLWAY_DATA_DIR: folder }, { runtime });
      expect(engine.output()).toContain(`"runtime":"${runtime} `);
      return () => rmSync(folder, { recursive: true, force: true });
    });
    afterAll(() => engine?.kill());

    const post = (headers: string[], body: string) => {
      const usual = ['Host: x', `Authorization: Bearer ${engine.api.buyer().jwt}`, 'Content-Type: application/json'];
      return lines('POST /seckill/token HTTP/1.1', ...usual, ...headers, '', body);
    };

    /** Writes each piece by itself, and gives the answers once the engine has closed the connection. */
    async function exchange(...pieces: string[]) {
      const socket = connect({ host: '127.0.0.1', port: Number(new URL(engine.url).port), noDelay: true });
      onTestFinished(() => void socket.destroy());
      let received = '';
      socket.setEncoding('latin1').on('error', () => {});
      socket.on('data', (text) => {
        received += text;
      });
      await once(socket, 'connect');
      for (const piece of pieces) {
        if (piece === WAIT) await eventually(() => expect(received).not.toBe(''));
        else await setImmediate(socket.write(piece, 'latin1'));
      }
      await eventually(() => expect(socket.destroyed, `still open after: ${received}`).toBe(true), 10_000);
      const answers = received.split(/(?=HTTP\/1\.1 \d{3} )/).filter(Boolean);
      return {
        statuses: answers.map((answer) => Number(answer.slice(9, 12))),
        bodies: answers.map((answer) => answer.slice(answer.indexOf('\r\n\r\n') + 4)),
      };
    }

    it.for(Object.entries(UNCLEAR_BODIES))('refuses %s, and reads no further', async ([, [headers, body]]) => {
      expect((await exchange(post(headers, body) + LAST)).statuses).toEqual([400]);
    });

    it.for([
      ['bytes that are not HTTP', '\x16\x03\x01\x02\x00\x01\r\n\r\n', [400]],
      ['a space in the path', get('/healthz x'), [400, 505]],
      ['an unknown version', get('/healthz').replace('1.1', '4.2'), [400, 505]],
      ['a header without a colon', get('/healthz', 'Note'), [400]],
      ['headers of 100 kB', get('/healthz', `X-Note: ${'x'.repeat(100_000)}`), [431]],
    ])('refuses %s, and reads no further', async ([, request, allowed]) => {
      const { statuses } = await exchange(request + LAST);
      expect(statuses).toEqual([expect.toBeOneOf(allowed)]);
    });

    it('takes a header as long as a long JWT', async () => {
      expect((await exchange(get('/healthz', `X-Note: ${'x'.repeat(15_000)}`) + LAST)).statuses).toEqual([200, 200]);
    });

    it('never takes a body for a request', async () => {
      const inner = get('/no-such-path');
      const length = `Content-Length: ${inner.length}`;
      const requests = [
        get('/healthz', length) + inner,
        get('/healthz', CHUNKED) + chunks(inner),
        lines('POST /seckill HTTP/1.1', 'Host: x', length, '', inner),
      ];
      const answers = await Promise.all(requests.map(async (each) => (await exchange(each + LAST)).statuses));
      expect(answers).toEqual([200, 200, 401].map((status) => [status, 200]));
      // A client that offers an upgrade must wait to hear which protocol comes next.
      const offer = get('/healthz', length, 'Connection: Upgrade', 'Upgrade: h2c') + inner;
      expect((await exchange(offer, WAIT, LAST)).statuses).toEqual([200, 200]);
    });

    it('serves nothing after a request that closes the connection', async () => {
      const { statuses } = await exchange(LAST + get('/no-such-path'));
      // Node calls the extra bytes malformed, and Bun ignores them.
      expect(statuses).toBeOneOf([[200], [200, 400]]);
      expect((await exchange('GET /healthz HTTP/1.0\r\n\r\n')).statuses).toEqual([200]);
    });

    it('refuses a body over the limit, with a length or in chunks', async () => {
      const body = JSON.stringify({ saleId: 'x'.repeat(40_000) });
      for (const request of [post([`Content-Length: ${body.length}`], body), post([CHUNKED], chunks(body))])
        expect((await exchange(request)).statuses).toEqual([413]);
    });

    it('reads requests that come a byte at a time', async () => {
      const body = JSON.stringify({ saleId: (await engine.api.createSale()).id });
      const chunked = post([CHUNKED], chunks(body.slice(0, 5), body.slice(5)));
      const { statuses } = await exchange(...(chunked + post([`Content-Length: ${body.length}`], body) + LAST));
      expect(statuses).toEqual([200, 200, 200]);
    });

    it('gives each pipelined request its own answer, in order', async () => {
      const { api } = engine;
      const sale = await api.createSale({ stock: 80 });
      const purchases = await times(80, async () => {
        const buyer = api.buyer();
        return { jwt: buyer.jwt, ...(await buyer.token(sale)) };
      });
      // A purchase waits for its commit, so the answers behind it are ready first.
      const quick = get('/no-such-path') + get('/seckill/time').replace('GET', 'HEAD');
      const text = purchases.map(({ jwt, token }) => rawPost('/seckill', jwt, { saleId: sale.id, sku: SKU, token }));
      const { statuses, bodies } = await exchange(...(`${text.join(quick)}${quick}${LAST}`.match(/.{1,997}/gs) ?? []));
      expect(statuses).toEqual([...purchases.flatMap(() => [200, 404, 200]), 200]);
      for (const [index, { requestId }] of purchases.entries()) {
        expect(JSON.parse(bodies[index * 3])).toMatchObject({ requestId, status: 'SUCCESS' });
        expect(bodies[index * 3 + 2]).toBe('');
      }
      await api.cleanAudit(sale);
    });

    it('publishes the figures of the process that the dashboard reads', async () => {
      await eventually(async () => {
        const text = bodyOf(await engine.api.admin('GET', '/metrics'));
        for (const name of [
          'process_cpu_seconds_total',
          'process_resident_memory_bytes',
          'nodejs_eventloop_lag_p99_seconds',
        ])
          expect(Number(new RegExp(`^${name} (.*)$`, 'm').exec(text)?.[1]), name).toBeGreaterThan(0.001);
      }, 10_000);
    });
  });
}
