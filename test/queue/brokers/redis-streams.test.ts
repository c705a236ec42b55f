import { describeQueue } from './conformance.ts';

describeQueue('Redis Streams');
