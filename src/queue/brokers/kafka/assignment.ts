import { type Consumer, ListOffsetTimestamps } from '@platformatic/kafka';
import { pause } from '../../../platform/loop.ts';
import { isKafkaError } from './clients.ts';
import { type InFlightRecords, PartitionOffsets } from './in-flight.ts';

const COMMIT_EVERY_MS = 250;
const IDLE_WAIT_MS = 500;
/** While a partition is full, a fetch for the others must end soon, so that it is not left out for long. */
const BUSY_WAIT_MS = 10;
/** Per partition. A larger record still comes, in a fetch where it is the first. */
const FETCH_BYTES = 256_000;
const CONTROL_BATCH = 0b10_0000;

export interface AssignmentParts {
  topic: string;
  /** In the group. */
  member: Consumer;
  /** Outside it, because a fetch that waits holds up every request behind it, heartbeats included. */
  reader: Consumer;
  inFlight: InFlightRecords;
}

/** Reads the partitions that the group has given this worker, until it shares them out anew. */
export class Assignment {
  readonly #parts: AssignmentParts;
  readonly #revoked: AbortSignal;
  readonly #offsets = new Map<number, PartitionOffsets>();

  constructor(parts: AssignmentParts, revoked: AbortSignal) {
    this.#parts = parts;
    this.#revoked = revoked;
  }

  async read(): Promise<void> {
    const { topic, member, reader } = this.#parts;
    const mine = member.assignments?.find((assignment) => assignment.topic === topic)?.partitions ?? [];
    const metadata = (await reader.metadata({ topics: [topic] })).topics.get(topic);
    if (metadata === undefined) throw new Error(`The topic ${topic} is missing.`);
    if (mine.length > 0) await this.#findOffsets(mine);
    const leaderOf = (partition: number): number => metadata.partitions[partition]?.leader ?? -1;
    const fetching = [...new Set(mine.map(leaderOf))].map((node) => {
      const led = mine.filter((partition) => leaderOf(partition) === node);
      return this.#fetchFrom(node, metadata.id, led);
    });
    await Promise.all([...fetching, this.#keepCommitting(metadata.partitionsCount)]);
  }

  async commit(): Promise<void> {
    const { topic, member } = this.#parts;
    const moved = [...this.#offsets]
      .filter(([, { done, committed }]) => done > committed)
      .map(([partition, offsets]) => ({ partition, offsets, offset: offsets.done }));
    if (moved.length === 0) return;
    await member.commit({
      offsets: moved.map(({ partition, offset }) => ({ topic, partition, offset, leaderEpoch: -1 })),
    });
    for (const { offsets, offset } of moved) offsets.committed = offset;
  }

  async #findOffsets(partitions: number[]): Promise<void> {
    const { topic, member, reader } = this.#parts;
    const committed = (await member.listCommittedOffsets({ topics: [{ topic, partitions }] })).get(topic);
    const first = (await reader.listOffsets({ topics: [topic], timestamp: ListOffsetTimestamps.EARLIEST })).get(topic);
    const end = (await reader.listOffsets({ topics: [topic], timestamp: ListOffsetTimestamps.LATEST })).get(topic);
    for (const partition of partitions) {
      const offset = committed?.[partition] ?? -1n;
      const earliest = first?.[partition] ?? 0n;
      // A new group has no offset, and after the broker has lost or dropped records its offset is outside the log.
      const usable = offset >= earliest && offset <= (end?.[partition] ?? 0n);
      this.#offsets.set(partition, new PartitionOffsets(usable ? offset : earliest));
    }
  }

  async #fetchFrom(node: number, topicId: string, led: number[]): Promise<void> {
    const { reader, inFlight } = this.#parts;
    while (!this.#revoked.aborted) {
      // Only a fetch's first partition may exceed its size, so they take turns at being first.
      led.push(...led.splice(0, 1));
      const partitions = led
        .filter((partition) => inFlight.hasRoom(partition))
        .map((partition) => ({
          partition,
          fetchOffset: this.#offsets.get(partition)?.next ?? 0n,
          partitionMaxBytes: FETCH_BYTES,
          currentLeaderEpoch: -1,
          lastFetchedEpoch: -1,
        }));
      if (partitions.length === 0) {
        await pause(BUSY_WAIT_MS);
        continue;
      }
      const maxWaitTime = partitions.length < led.length ? BUSY_WAIT_MS : IDLE_WAIT_MS;
      const { responses } = await reader.fetch({ node, topics: [{ topicId, partitions }], maxWaitTime });
      for (const { partitionIndex: partition, records: batches } of responses.flatMap((each) => each.partitions)) {
        const offsets = this.#offsets.get(partition);
        if (offsets === undefined || this.#revoked.aborted) continue;
        for (const { attributes, firstOffset, lastOffsetDelta, records } of batches ?? []) {
          for (const { offsetDelta, value } of attributes & CONTROL_BATCH ? [] : records) {
            const offset = firstOffset + BigInt(offsetDelta);
            if (offset < offsets.next || !value) continue;
            offsets.unfinished.add(offset);
            inFlight.take(partition, value, this.#revoked, () => offsets.unfinished.delete(offset));
          }
          offsets.next = firstOffset + BigInt(lastOffsetDelta) + 1n;
        }
      }
    }
  }

  async #keepCommitting(partitionsCount: number): Promise<void> {
    const { topic, reader } = this.#parts;
    for (;;) {
      await pause(COMMIT_EVERY_MS, this.#revoked);
      if (this.#revoked.aborted) return;
      await this.commit().catch((error: unknown) => {
        // A rebalance is under way, and the next heartbeat will join it.
        if (!isKafkaError(error, 'needsRejoin', true)) throw error;
      });
      // Kafka leaves it to the members to notice partitions that nobody reads.
      if ((await reader.metadata({ topics: [topic] })).topics.get(topic)?.partitionsCount !== partitionsCount) {
        throw new Error(`The number of partitions of ${topic} has changed.`);
      }
    }
  }
}
