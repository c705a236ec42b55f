import { randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { isIPv4, isIPv6 } from 'node:net';
import { hostname } from 'node:os';
import type * as Grpc from '@grpc/grpc-js';
import util from 'rocketmq-client-nodejs/dist/util/index.js';
import model from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/definition_pb.js';
import stubs from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/service_grpc_pb.js';
import calls from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/service_pb.js';
import type { RocketMqSettings } from './url.ts';

// The stubs accept only credentials made by their own copy of gRPC.
const clientPath = createRequire(import.meta.url).resolve('rocketmq-client-nodejs');
const grpc: typeof Grpc = createRequire(clientPath)('@grpc/grpc-js');

export const CALL_TIMEOUT_MS = 5_000;

const CHANNEL: Grpc.ChannelOptions = {
  // By default the pause grows to two minutes, which a sale would wait after the broker is back.
  'grpc.initial_reconnect_backoff_ms': 250,
  'grpc.max_reconnect_backoff_ms': 1_000,
  'grpc.use_local_subchannel_pool': 1,
  'grpc.enable_http_proxy': 0,
  'grpc.service_config_disable_resolution': 1,
};

type Stub = stubs.MessagingServiceClient;
type Reply = { getStatus(): model.Status | undefined };
type Unary<R> = (
  stub: Stub,
  ...rest: [Grpc.Metadata, Grpc.CallOptions, (error: Grpc.ServiceError | null, reply: R) => void]
) => unknown;

/** One broker's share of a topic. The proxy chooses among that broker's queues itself. */
export interface Route {
  address: string;
  queue: model.MessageQueue;
}

/** The server's answer was not OK. */
export class RocketMqError extends Error {
  override name = 'RocketMqError';
  readonly code: number | undefined;

  constructor(code: number | undefined, message: string) {
    super(message);
    this.code = code;
  }
}

export function check(status: model.Status | undefined): void {
  const code = status?.getCode();
  if (code !== model.Code.OK) throw new RocketMqError(code, `RocketMQ answered ${code}: ${status?.getMessage()}`);
}

export function newClientId(): string {
  return `${encodeURIComponent(hostname())}@${process.pid}@${randomUUID()}`;
}

/**
 * Signed calls to RocketMQ's proxies, through the generated stubs of rocketmq-client-nodejs. Its Producer and
 * SimpleConsumer are not used: with the broker away, their shutdown throws before it closes anything, and their
 * telemetry reconnects on a timer that nothing clears.
 */
export class Connection {
  readonly #settings: RocketMqSettings;
  readonly #stubs = new Map<string, Stub>();
  readonly #clientId = newClientId();
  #closed = false;

  constructor(settings: RocketMqSettings) {
    this.#settings = settings;
  }

  resource(name: string): model.Resource {
    return new model.Resource().setName(name).setResourceNamespace(this.#settings.namespace);
  }

  stub(address: string): Stub {
    if (this.#closed) throw new Error('the connection to RocketMQ is closed');
    let stub = this.#stubs.get(address);
    if (!stub) {
      const { tls, ca } = this.#settings;
      const credentials = tls ? grpc.credentials.createSsl(ca) : grpc.credentials.createInsecure();
      stub = new stubs.MessagingServiceClient(`dns:${address}`, credentials, CHANNEL);
      this.#stubs.set(address, stub);
    }
    return stub;
  }

  headers(clientId: string): Grpc.Metadata {
    const { namespace, credentials } = this.#settings;
    const now = util.getRequestDateTime();
    const headers = new grpc.Metadata();
    headers.set('x-mq-protocol', 'v2');
    headers.set('x-mq-client-id', clientId);
    headers.set('x-mq-date-time', now);
    headers.set('x-mq-request-id', randomUUID());
    // The server refuses a language that it does not know, and Node is one.
    headers.set('x-mq-language', 'HTTP');
    if (namespace) headers.set('x-mq-namespace', namespace);
    if (credentials) {
      const signed = `SignedHeaders=x-mq-date-time, Signature=${util.sign(credentials.secret, now)}`;
      headers.set('authorization', `MQv2-HMAC-SHA1 Credential=${credentials.accessKey}, ${signed}`);
    }
    return headers;
  }

  async call<R extends Reply>(address: string, unary: Unary<R>, clientId = this.#clientId): Promise<R> {
    const reply = await new Promise<R>((resolve, reject) => {
      const options = { deadline: Date.now() + CALL_TIMEOUT_MS };
      const stub = this.stub(address);
      unary(stub, this.headers(clientId), options, (error, answer) => {
        if (!error) return resolve(answer);
        // A peer that vanished without a reset would be written to until TCP gives up, so the next call dials anew.
        if (error.code === grpc.status.DEADLINE_EXCEEDED && this.#stubs.get(address) === stub) {
          this.#stubs.delete(address);
          stub.close();
        }
        reject(error);
      });
    });
    check(reply.getStatus());
    return reply;
  }

  /** A route for each master broker on which the topic has that permission. Never empty. */
  async routes(topic: string, permission: model.Permission): Promise<Route[]> {
    const { address } = this.#settings;
    const request = new calls.QueryRouteRequest().setTopic(this.resource(topic)).setEndpoints(endpointsOf(address));
    const reply = await this.call<calls.QueryRouteResponse>(address, (stub, ...rest) =>
      stub.queryRoute(request, ...rest),
    ).catch((error: unknown) => {
      if (!(error instanceof RocketMqError && error.code === model.Code.TOPIC_NOT_FOUND)) throw error;
      const command = `mqadmin updateTopic -n NAMESRV -c CLUSTER -t ${topic} -r 16 -w 16 -a +message.type=NORMAL`;
      throw new RocketMqError(error.code, `RocketMQ has no topic ${topic}. Make it with: ${command}`);
    });
    const routes = new Map<string, Route>();
    for (const queue of reply.getMessageQueuesList()) {
      const broker = queue.getBroker();
      const proxy = broker?.getEndpoints()?.getAddressesList()[0];
      const allowed = [permission, model.Permission.READ_WRITE].includes(queue.getPermission());
      if (!proxy || broker?.getId() !== 0 || !allowed || routes.has(broker.getName())) continue;
      const host = isIPv6(proxy.getHost()) ? `[${proxy.getHost()}]` : proxy.getHost();
      routes.set(broker.getName(), { address: `${host}:${proxy.getPort()}`, queue });
    }
    if (routes.size === 0) throw new Error(`no master broker of RocketMQ serves the topic ${topic}`);
    return [...routes.values()];
  }

  close(): void {
    this.#closed = true;
    for (const stub of this.#stubs.values()) stub.close();
  }
}

function endpointsOf(address: string): model.Endpoints {
  const colon = address.lastIndexOf(':');
  const host = address.slice(0, colon).replace(/^\[|\]$/g, '');
  const { IPV4, IPV6, DOMAIN_NAME } = model.AddressScheme;
  const endpoints = new model.Endpoints().setScheme(isIPv4(host) ? IPV4 : isIPv6(host) ? IPV6 : DOMAIN_NAME);
  endpoints
    .addAddresses()
    .setHost(host)
    .setPort(Number(address.slice(colon + 1)));
  return endpoints;
}
