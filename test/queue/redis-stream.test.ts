import { describeQueue } from './brokers/conformance.ts';

describeQueue('Redis Streams');
