import { ProduceAcks, Producer } from '@platformatic/kafka';
import { ConstantBackoff, handleWhen, retry } from 'cockatiel';
import type { Running } from '../../../platform/loop.ts';
import type { Broker, BrokerOptions, BrokerRecord, Topic } from '../broker.ts';
import { clientOptions, createMissingTopics, discard, explained, guarded, isKafkaError } from './clients.ts';
import { joinWorkers } from './group.ts';
import { type KafkaConfig, parseKafkaUrl } from './url.ts';

/** A topic that was just created, or a partition that has moved, is without a leader for a moment. */
const untilLed = retry(
  handleWhen((error) => isKafkaError(error, 'hasStaleMetadata', true) || error.message.startsWith('Unknown topic')),
  { maxAttempts: 10, backoff: new ConstantBackoff(200) },
);

export async function openKafka(options: BrokerOptions): Promise<Broker> {
  return new KafkaBroker(parseKafkaUrl(options.url), options);
}

class KafkaBroker implements Broker {
  readonly #config: KafkaConfig;
  readonly #options: BrokerOptions;
  #producer: Promise<Producer> | undefined;

  constructor(config: KafkaConfig, options: BrokerOptions) {
    this.#config = config;
    this.#options = options;
  }

  async send(topic: Topic, { shard, key, value }: BrokerRecord): Promise<void> {
    this.#producer ??= createMissingTopics(this.#config).then(() => guarded(new Producer(clientOptions(this.#config))));
    const connecting = this.#producer;
    // The producer takes the partition modulo the number that the topic has.
    const messages = [
      { topic: this.#config.prefix + topic, partition: shard, key: Buffer.from(key), value: Buffer.from(value) },
    ];
    try {
      const producer = await connecting;
      // `acks` belongs here: given to the producer's constructor, it is ignored.
      await untilLed.execute(() => producer.send({ messages, acks: ProduceAcks.ALL }));
    } catch (error) {
      if (this.#producer === connecting) await this.close();
      throw explained(error);
    }
  }

  consume(handle: (value: string) => Promise<void>): Running {
    const { deploymentId, log } = this.#options;
    return joinWorkers(this.#config, `${this.#config.prefix}workers-${deploymentId}`, handle, log);
  }

  async close(): Promise<void> {
    const connecting = this.#producer;
    this.#producer = undefined;
    await connecting?.then(discard, () => {});
  }
}
