import { randomBytes } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import model from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/definition_pb.js';
import calls from 'rocketmq-client-nodejs/proto/apache/rocketmq/v2/service_pb.js';
import { type Broker, type BrokerOptions, TOPICS } from '../broker.ts';
import { Connection, check, type Route } from './connection.ts';
import { consume, ROUTES_FRESH_MS } from './consume.ts';
import { parseRocketMqUrl } from './url.ts';

export async function openRocketMq({ url, deploymentId, log }: BrokerOptions): Promise<Broker> {
  const settings = parseRocketMqUrl(url, deploymentId);
  const { prefix, group } = settings;
  const connection = new Connection(settings);
  const writable = new LRUCache<string, Route[]>({
    max: TOPICS.length,
    ttl: ROUTES_FRESH_MS,
    ignoreFetchAbort: true,
    fetchMethod: (topic) => connection.routes(topic, model.Permission.WRITE),
  });
  let turn = 0;

  return {
    async send(topic, { key, value }) {
      const name = prefix + topic;
      const routes = await writable.forceFetch(name);
      const { address, queue } = routes[turn++ % routes.length] as Route;
      const system = new model.SystemProperties()
        .setMessageId(randomBytes(16).toString('hex').toUpperCase())
        .setMessageType(model.MessageType.NORMAL)
        .setBodyEncoding(model.Encoding.IDENTITY)
        .setQueueId(queue.getId())
        // The server refuses an empty key.
        .setKeysList(key ? [key] : []);
      const request = new calls.SendMessageRequest();
      request.addMessages().setTopic(connection.resource(name)).setSystemProperties(system).setBody(Buffer.from(value));
      try {
        const reply = await connection.call<calls.SendMessageResponse>(address, (stub, ...rest) =>
          stub.sendMessage(request, ...rest),
        );
        check(reply.getEntriesList()[0]?.getStatus());
      } catch (error) {
        // The broker may have moved.
        if (writable.peek(name) === routes) writable.delete(name);
        throw error;
      }
    },
    consume: (handle) => consume({ connection, topic: `${prefix}orders`, group, handle, log }),
    close: async () => connection.close(),
  };
}
