// @module-tag slow
import { startRocketMq } from '../../support/servers/rocketmq.ts';
import { describeQueue } from './conformance.ts';
import { adapterTests } from './rocketmq/adapter.ts';

// Every worker that stops waits for its poll, which by default takes 5 seconds.
const start = () => startRocketMq({ grpcClientConsumerMinLongPollingTimeoutMillis: 1_000 });

describeQueue('RocketMQ', start, adapterTests);
