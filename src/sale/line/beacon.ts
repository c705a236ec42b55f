// A beacon publishes a random value for each round, which nobody knows before the round is due.

/** A drand chain. Its `hash` is its name. */
export interface Chain {
  hash: string;
  publicKey: string;
  /** When round 1 was due. */
  genesisAt: number;
  periodMs: number;
}

/** The round that a draw depends on. */
export interface DrawBeacon {
  chain: Chain;
  round: number;
  /** The public key of the draw's receipts and head. */
  key: string;
  /** The chain's signature of the round, once it is known. */
  signature?: string;
}

/** The units of each item and pool when the draw closed. */
export interface Prizes {
  stock: { sku: string; units: number; pools?: string[] | undefined }[];
  pools?: { id: string; units: number }[] | undefined;
}

/** What receipts and the head both say of their draw. Times are text here, because this text is signed. */
export interface DrawTerms {
  saleId: string;
  seedHash: string;
  drawAt: string;
  chainHash: string;
  round: number;
  key: string;
}

/** The shop's signed word on the final list and the stock, given before the round is due. */
export interface DrawHead extends DrawTerms, Prizes {
  listHash: string;
  places: number;
  removed: number;
  signedAt: string;
  signature: string;
}

/** The time in which the head is published, and in which people can save it. */
const HEAD_START_MS = 60_000;

/** The first round that is due at least a minute after the list is final. */
export function roundFor({ genesisAt, periodMs }: Chain, drawAt: number): number {
  return Math.max(0, Math.ceil((drawAt + HEAD_START_MS - genesisAt) / periodMs)) + 1;
}

export function roundDueAt({ genesisAt, periodMs }: Chain, round: number): number {
  return genesisAt + (round - 1) * periodMs;
}
