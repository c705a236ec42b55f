import { once, setMaxListeners } from 'node:events';
import { Consumer } from '@platformatic/kafka';
import { loop, type Running, waitAtMost } from '../../../platform/loop.ts';
import type { Log } from '../../../platform/telemetry/log.ts';
import { Assignment, type AssignmentParts } from './assignment.ts';
import {
  clientOptions,
  createMissingTopics,
  discard,
  explained,
  GOODBYE_MS,
  guarded,
  REQUEST_TIMEOUT_MS,
} from './clients.ts';
import { InFlightRecords } from './in-flight.ts';
import type { KafkaConfig } from './url.ts';

const RECONNECT_MS = 500;
/** A killed worker's partitions wait this long. It is the least that a broker allows by default. */
const SESSION_MS = 6_000;

const MEMBERSHIP = {
  sessionTimeout: SESSION_MS,
  rebalanceTimeout: SESSION_MS,
  heartbeatInterval: 500,
  // A join is answered only when the rebalance ends.
  requestTimeout: SESSION_MS + REQUEST_TIMEOUT_MS,
  // The library throws where nothing can catch it if fresh metadata lacks its coordinator.
  metadataMaxAge: Number.MAX_SAFE_INTEGER,
};

/** Consumes the orders topic as one of a group. After any failure it joins again as a new member. */
export function joinWorkers(
  config: KafkaConfig,
  groupId: string,
  handle: (value: string) => Promise<void>,
  log: Log,
): Running {
  const topic = `${config.prefix}orders`;
  const inFlight = new InFlightRecords(handle);
  const options = { ...clientOptions(config), groupId, autocommit: false };
  const joining = loop('kafka', RECONNECT_MS, log, async (stopping) => {
    const member = guarded(new Consumer({ ...options, ...MEMBERSHIP }));
    const reader = guarded(new Consumer(options));
    try {
      await unlessAborted(createMissingTopics(config), stopping);
      if (!stopping.aborted) await takePart({ topic, member, reader, inFlight }, stopping, log);
    } catch (error) {
      throw explained(error);
    } finally {
      await waitAtMost(GOODBYE_MS, new Promise((resolve) => member.leaveGroup(resolve)));
      await Promise.all([discard(member), discard(reader)]);
    }
  });
  return { stop: () => joining.stop().then(() => inFlight.emptied()) };
}

async function takePart(parts: AssignmentParts, stopping: AbortSignal, log: Log): Promise<void> {
  const { topic, member, inFlight } = parts;
  let turn = new AbortController();
  let failure: unknown;
  const end = (error?: unknown): void => {
    failure ??= error;
    turn.abort();
  };
  const onStop = (): void => end();
  member.on('error', end);
  // The library sends no more heartbeats after one has failed.
  member.on('consumer:heartbeat:error', ({ error }) => end(error));
  member.on('consumer:group:join', () => end());
  member.topics.track(topic);
  await unlessAborted(member.joinGroup({}), stopping);

  stopping.addEventListener('abort', onStop);
  let assignment: Assignment | undefined;
  while (!stopping.aborted && failure === undefined) {
    turn = new AbortController();
    setMaxListeners(0, turn.signal);
    log.info({ partitions: member.assignments?.flatMap(({ partitions }) => partitions) }, 'reading from Kafka');
    // What was finished since the last commit would otherwise be handled again.
    await assignment?.commit().catch(() => {});
    assignment = new Assignment(parts, turn.signal);
    await unlessAborted(assignment.read(), stopping).catch(end);
  }
  stopping.removeEventListener('abort', onStop);
  // The member's id tells one outage from the next, as a repeated error is logged only once.
  if (failure !== undefined) throw new Error(`Member ${member.memberId} must join again.`, { cause: failure });
  await inFlight.emptied();
  if (assignment) await waitAtMost(GOODBYE_MS, assignment.commit());
}

/** Stops waiting at the signal. The work itself ends when its connections are closed. */
async function unlessAborted(work: Promise<unknown>, signal: AbortSignal): Promise<void> {
  const waiting = new AbortController();
  const aborted = signal.aborted ? undefined : once(signal, 'abort', { signal: waiting.signal });
  await Promise.race([work, aborted]).finally(() => waiting.abort());
}
