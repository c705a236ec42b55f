import { once } from 'node:events';
import util from 'rocketmq-client-nodejs/dist/util/index.js';
import model from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/definition_pb.js';
import calls from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/service_pb.js';
import { CALL_TIMEOUT_MS, type Connection, check, newClientId, RocketMqError, type Route } from './connection.ts';

/** The least that the server allows. What a dead worker held comes again after this long. */
export const INVISIBLE_MS = 10_000;
/** The server's limit for one receive. */
export const MAX_RECEIVE = 32;
/** Short, because a stop waits for the poll. A proxy lengthens it to its own minimum, by default 5 seconds. */
const POLL_MS = 1_000;
const POLL_TIMEOUT_MS = 10_000;
const HEARTBEAT_EVERY_MS = 10_000;

export interface Delivery {
  id: string;
  value: string;
  storedAt: number;
  /** Changes with each `hide`. */
  receipt: string;
}

/** A simple consumer, in the protocol's terms, of one topic on one broker. */
export class Reader {
  readonly #connection: Connection;
  readonly #route: Route;
  readonly #group: model.Resource;
  readonly #topic: model.Resource;
  readonly #everything = new model.FilterExpression().setType(model.FilterType.TAG).setExpression('*');
  readonly #clientId = newClientId();
  #telemetry: { cancel(): void } | undefined;
  #heartbeatAt = 0;

  constructor(connection: Connection, route: Route, topic: string, group: string) {
    this.#connection = connection;
    this.#route = route;
    this.#group = connection.resource(group);
    this.#topic = connection.resource(topic);
  }

  /** Waits a few seconds for up to `count` records, and hides them from the rest of the group. */
  async receive(count: number): Promise<Delivery[]> {
    try {
      if (!this.#telemetry) await this.#introduce();
      if (Date.now() > this.#heartbeatAt + HEARTBEAT_EVERY_MS) await this.#heartbeat();
      return await this.#poll(count);
    } catch (error) {
      // A proxy that has restarted no longer knows this client.
      this.leave();
      if (!(error instanceof RocketMqError && error.code === model.Code.CONSUMER_GROUP_NOT_FOUND)) throw error;
      const command = `mqadmin updateSubGroup -n NAMESRV -c CLUSTER -g ${this.#group.getName()}`;
      throw new RocketMqError(error.code, `RocketMQ lacks the consumer group. Make it with: ${command}`);
    }
  }

  /** Sets how much longer the record stays hidden. */
  async hide(delivery: Delivery, forMs: number): Promise<void> {
    const request = new calls.ChangeInvisibleDurationRequest()
      .setGroup(this.#group)
      .setTopic(this.#topic)
      .setMessageId(delivery.id)
      .setReceiptHandle(delivery.receipt)
      .setInvisibleDuration(util.createDuration(forMs));
    const reply = await this.#connection.call<calls.ChangeInvisibleDurationResponse>(
      this.#route.address,
      (stub, ...rest) => stub.changeInvisibleDuration(request, ...rest),
      this.#clientId,
    );
    delivery.receipt = reply.getReceiptHandle();
  }

  async acknowledge({ id, receipt }: Delivery): Promise<void> {
    const request = new calls.AckMessageRequest().setGroup(this.#group).setTopic(this.#topic);
    request.addEntries().setMessageId(id).setReceiptHandle(receipt);
    await this.#connection.call(
      this.#route.address,
      (stub, ...rest) => stub.ackMessage(request, ...rest),
      this.#clientId,
    );
  }

  leave(): void {
    this.#telemetry?.cancel();
    this.#telemetry = undefined;
  }

  /** The proxy serves only a consumer whose settings it has had, over a stream that stays open. */
  async #introduce(): Promise<void> {
    const subscription = new model.Subscription()
      .setGroup(this.#group)
      .setLongPollingTimeout(util.createDuration(POLL_MS));
    subscription.addSubscriptions().setTopic(this.#topic).setExpression(this.#everything);
    const settings = new model.Settings()
      .setClientType(model.ClientType.SIMPLE_CONSUMER)
      .setRequestTimeout(util.createDuration(CALL_TIMEOUT_MS))
      .setSubscription(subscription);
    const stream = this.#connection.stub(this.#route.address).telemetry(this.#connection.headers(this.#clientId));
    this.#telemetry = stream;
    // The next poll reports whatever broke the stream.
    stream.on('error', () => {});
    stream.on('status', () => {
      if (this.#telemetry === stream) this.#telemetry = undefined;
    });
    stream.write(new calls.TelemetryCommand().setSettings(settings));
    const timer = setTimeout(() => stream.cancel(), CALL_TIMEOUT_MS);
    const [reply] = await once(stream, 'data').finally(() => clearTimeout(timer));
    check((reply as calls.TelemetryCommand).getStatus());
  }

  async #heartbeat(): Promise<void> {
    const request = new calls.HeartbeatRequest().setClientType(model.ClientType.SIMPLE_CONSUMER).setGroup(this.#group);
    await this.#connection.call(
      this.#route.address,
      (stub, ...rest) => stub.heartbeat(request, ...rest),
      this.#clientId,
    );
    this.#heartbeatAt = Date.now();
  }

  async #poll(count: number): Promise<Delivery[]> {
    const request = new calls.ReceiveMessageRequest()
      .setGroup(this.#group)
      .setMessageQueue(this.#route.queue)
      .setFilterExpression(this.#everything)
      .setBatchSize(count)
      .setLongPollingTimeout(util.createDuration(POLL_MS))
      .setInvisibleDuration(util.createDuration(INVISIBLE_MS));
    const stream = this.#connection
      .stub(this.#route.address)
      .receiveMessage(request, this.#connection.headers(this.#clientId), {
        deadline: Date.now() + POLL_TIMEOUT_MS,
      });
    const deliveries: Delivery[] = [];
    for await (const reply of stream as AsyncIterable<calls.ReceiveMessageResponse>) {
      const [status, message] = [reply.getStatus(), reply.getMessage()];
      if (status && status.getCode() !== model.Code.MESSAGE_NOT_FOUND) check(status);
      const system = message?.getSystemProperties();
      if (!message || !system) continue;
      const value = Buffer.from(message.getBody_asU8()).toString();
      const storedAt = Number(system.getStoreTimestamp()?.toDate() ?? 0);
      deliveries.push({ id: system.getMessageId(), receipt: system.getReceiptHandle() ?? '', value, storedAt });
    }
    // They come queue by queue, which could put a probe ahead of the records that it speaks for.
    return deliveries.sort((a, b) => a.storedAt - b.storedAt);
  }
}
