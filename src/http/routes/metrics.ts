import Type from 'typebox';
import type { Metrics } from '../../platform/telemetry/metrics.ts';
import { scraperOf } from '../../platform/telemetry/scrape.ts';
import type { Http } from '../routing.ts';

export function metricsRoute(http: Http, { registry }: Metrics): void {
  const scrape = scraperOf(registry);
  http.get(
    '/metrics',
    {
      config: { scope: 'metrics' },
      schema: {
        summary: 'Read the metrics',
        response: { 200: { description: 'Prometheus text', content: { 'text/plain': { schema: Type.Unknown() } } } },
      },
    },
    async (_request, reply) => reply.type(registry.contentType).send(await scrape()),
  );
}
