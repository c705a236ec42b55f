import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { ADMIN_KEY, bodyOf, eventually, JWT_SECRET } from '../../support/api.ts';
import { newId } from '../../support/model.ts';
import { startReceiver } from '../../support/receiver.ts';
import { eachSetup, WITH_REDIS } from '../../support/setups.ts';

/** Takes OTLP over HTTP, as a collector does. */
async function startCollector() {
  const spans = [];
  const server = createServer(async (request, response) => {
    for (const { resource, scopeSpans } of (await json(request)).resourceSpans) {
      const pid = resource.attributes.find(({ key }) => key === 'process.pid').value.intValue;
      spans.push(...scopeSpans.flatMap((scope) => scope.spans).map((span) => ({ ...span, pid, path: request.url })));
    }
    response.end('{}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { spans, url: `http://127.0.0.1:${server.address().port}` };
}

eachSetup(
  'traces and logs',
  ({ spawn }) => {
    it('follow one purchase through gateway, worker and webhook, and give nothing away', { tags: 'slow' }, async () => {
      const { spans, url } = await startCollector();
      const processes = await Promise.all(
        ['gateway,admin', 'worker', 'scheduler'].map((roles) =>
          spawn({ SPILLWAY_ROLES: roles, SPILLWAY_LOG_LEVEL: 'debug', OTEL_EXPORTER_OTLP_ENDPOINT: url }),
        ),
      );
      const [{ api }, worker] = processes;
      const receiver = await startReceiver();
      await receiver.register(api);
      const sale = await api.createSale({ stock: 1 });
      const [traceId, callerSpan] = [newId(), newId().slice(16)];
      const ann = api.buyer();
      const { token } = await ann.token(sale);
      const order = await ann.order(sale, { token }, { traceparent: `00-${traceId}-${callerSpan}-01` });
      const loser = api.buyer();
      const lost = await loser.token(sale);
      expect((await loser.buy(sale, { token: lost.token })).body.code).toBe('sold_out');

      const [delivery] = await receiver.waitFor(1);
      await eventually(() => expect(spans).toHaveLength(3));
      const [bought, committed, sent] = ['POST /seckill', 'commit order.created', 'POST webhook'].map((name) =>
        spans.find((span) => span.name === name),
      );
      expect(bought).toMatchObject({ traceId, parentSpanId: callerSpan, path: '/v1/traces' });
      for (const child of [committed, sent]) expect(child).toMatchObject({ traceId, parentSpanId: bought.spanId });
      expect(new Set(spans.map((span) => span.pid)).size).toBe(3);
      expect(delivery.headers.traceparent).toBe(`00-${traceId}-${sent.spanId}-01`);
      expect(bodyOf(await api.admin('GET', `/admin/orders/${order.id}`)).traceId).toBe(traceId);

      await Promise.all(processes.map((each) => each.stop()));
      expect(spans).toHaveLength(3);
      const lines = worker
        .output()
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      expect(lines).toContainEqual(expect.objectContaining({ msg: 'order.created', requestId: order.id, traceId }));
      const everything = processes.map((each) => each.output()).join() + JSON.stringify(spans);
      for (const hidden of [ADMIN_KEY, JWT_SECRET, receiver.secret, ann.jwt, token, lost.requestId]) {
        expect(everything).not.toContain(hidden);
      }
    });
  },
  { only: WITH_REDIS, autostart: false },
);
