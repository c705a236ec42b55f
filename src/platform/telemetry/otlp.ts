import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BatchSpanProcessor, NodeTracerProvider } from '@opentelemetry/sdk-trace-node';
import { waitAtMost } from '../loop.ts';
import { VERSION } from '../version.ts';
import type { Tracing } from './trace.ts';

/** Spans past this many are dropped, so a collector that is away costs bounded memory. */
const BATCHES = { maxQueueSize: 20_000, maxExportBatchSize: 1_000, scheduledDelayMillis: 1_000 };
const CLOSE_MS = 3_000;

/** Exports over OTLP/HTTP. The SDK reads the other OTEL_* variables itself: sampler, headers, service name. */
export function exportTraces(url: string): Tracing {
  const ours = { 'service.name': 'spillway', 'service.version': VERSION, 'process.pid': process.pid };
  const provider = new NodeTracerProvider({
    resource: resourceFromAttributes(ours).merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter({ url }), BATCHES)],
  });
  const tracer = provider.getTracer('spillway', VERSION);
  return {
    start(name, kind, parent, agoMs = 0) {
      const [, traceId = '', spanId = '', flags = ''] = parent.split('-');
      const remote = { traceId, spanId, traceFlags: Number.parseInt(flags, 16), isRemote: true };
      const context = parent === '' ? ROOT_CONTEXT : trace.setSpanContext(ROOT_CONTEXT, remote);
      const span = tracer.startSpan(name, { kind: SpanKind[kind], startTime: Date.now() - agoMs }, context);
      const own = span.spanContext();
      return {
        traceparent: `00-${own.traceId}-${own.spanId}-0${own.traceFlags & 1}`,
        end(attributes, failed = false) {
          if (failed) span.setStatus({ code: SpanStatusCode.ERROR });
          span.setAttributes(attributes).end();
        },
      };
    },
    close: () => waitAtMost(CLOSE_MS, provider.shutdown()),
  };
}
