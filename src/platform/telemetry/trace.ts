const TRACEPARENT = /^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$/;

/** The trace context that a request carries to its order: the caller's W3C `traceparent` if valid, else empty. */
export function traceFrom(header: string | string[] | undefined): string {
  return typeof header === 'string' && TRACEPARENT.test(header) ? header : '';
}

/** A request that came without a trace starts one under its own id, which has the same form and costs nothing. */
export function traceIdOf({ id, trace }: { id: string; trace: string }): string {
  return trace === '' ? id : trace.slice(3, 35);
}

export function traceparentOf(order: { id: string; trace: string }): string {
  return order.trace || `00-${traceIdOf(order)}-${order.id.slice(16)}-00`;
}

/** Whether whoever began this trace wants it recorded. */
export function isSampled(trace: string): boolean {
  return Number.parseInt(trace.slice(-2), 16) % 2 === 1;
}

export type Attributes = Record<string, string | number | boolean>;

export interface Span {
  /** What its children take as their parent. */
  traceparent: string;
  /** A span that is never ended is never exported. */
  end(attributes: Attributes, failed?: boolean): void;
}

/** Exists only when an exporter is configured, so that without one a purchase pays nothing. */
export interface Tracing {
  /** `parent` is a `traceparent`, or empty to begin a trace. The span began `agoMs` before now. */
  start(name: string, kind: 'SERVER' | 'CONSUMER' | 'CLIENT', parent: string, agoMs?: number): Span;
  /** Sends what is left. */
  close(): Promise<void>;
}
