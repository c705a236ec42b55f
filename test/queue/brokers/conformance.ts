// What every order queue must do. One server and one deployment serve the whole suite, since a JVM starts slowly.
import { afterAll, beforeAll, it } from 'vitest';
import type { Env } from '../../support/engine.ts';
import { describeUnless } from '../../support/missing.ts';
import { RACE_TIMEOUT_MS, raceForHundred } from '../../support/race.ts';
import { missingForJava } from '../../support/servers/maven.ts';
import { type Deployment, eachSetup } from '../../support/setups.ts';
import { deliveryTests, relayTests } from './conformance/delivery.ts';
import { faultTests } from './conformance/faults.ts';
import type { QueueServer } from './conformance/support.ts';
import { topicTests } from './conformance/topics.ts';

export type { QueueServer };

/** Includes fetching the jars. */
const START_TIMEOUT_MS = 420_000;

/**
 * Declares the suite for a broker, or for Redis Streams if there is no `startServer`. `more` declares further tests on
 * the same server. A broker without Java or Maven is skipped aloud, and under `CI=true` it fails.
 */
export function describeQueue<Server extends QueueServer>(
  name: string,
  startServer?: () => Promise<Server>,
  more?: (server: () => Server, deployment: Deployment) => void,
) {
  describeUnless(startServer && missingForJava(), name, () => {
    const env: Env = {};
    let server: Server;
    beforeAll(async () => {
      if (!startServer) return;
      server = await startServer();
      env.SPILLWAY_QUEUE_URL = server.queueUrl;
    }, START_TIMEOUT_MS);
    afterAll(() => server?.stop());

    const suite = (deployment: Deployment) => {
      deliveryTests(deployment);
      // Redis's own faults and its race have suites of their own.
      if (!startServer) return;
      relayTests(deployment, () => server);
      topicTests(deployment, () => server);
      more?.(() => server, deployment);
      faultTests(deployment, () => server);
      it('sells 100 units in a race of 10,000 buyers', { timeout: RACE_TIMEOUT_MS }, () => raceForHundred(deployment));
    };
    eachSetup('as the order queue', suite, { only: ['redis+postgres'], autostart: false, env });
  });
}
