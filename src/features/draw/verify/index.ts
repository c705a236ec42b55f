// The entry `spillway/verify`. It runs in Node and in browsers.
export type { Chain, DrawHead } from '../../../sale/line/beacon.ts';
export { chainFrom } from '../chain.ts';
export type { Finding } from './claims.ts';
export { UnreadableError } from './read.ts';
export { type Verification, type VerifyOptions, verifyDraw } from './verify.ts';
