import { startRocketMq } from '../support/servers/rocketmq.ts';
import { describeQueue } from './conformance.ts';
import { adapterTests } from './rocketmq/adapter.ts';

describeQueue('RocketMQ', startRocketMq, adapterTests);
