// What the first release kept in Redis. It is frozen, and shares no code with the present format.

export interface PendingRequest {
  id: string;
  buyerId: string;
  sku: string;
  quantity: number;
  channel: string;
  trace: string;
}

export interface OldShard {
  stream: string;
  relayed: string;
  /** The set of the sales that have a gate. */
  sales: string;
  reservations(saleId: string): string;
  /** Every key of a sale's gate. */
  gate(saleId: string): string[];
}

const SHARD_COUNT = 16;
const GATE_KEYS = ['state', 'items', 'holdings', 'results', 'reservations', 'reserved', 'attempts0', 'attempts1'];

export function oldShards(deploymentId: string): OldShard[] {
  return Array.from({ length: SHARD_COUNT }, (_, shard) => {
    const tag = `spillway:${deploymentId}:{shard${shard}}`;
    return {
      stream: `${tag}:orders`,
      relayed: `${tag}:relayed`,
      sales: `${tag}:sales`,
      reservations: (saleId) => `${tag}:sale:${saleId}:reservations`,
      gate: (saleId) => GATE_KEYS.map((name) => `${tag}:sale:${saleId}:${name}`),
    };
  });
}

/** The fields of a stream's message are `sale`, the sale's id, `requests`, and a line for each request. */
export function readOldMessage([, saleId = '', , lines = '']: string[]): {
  saleId: string;
  requests: PendingRequest[];
} {
  return { saleId, requests: lines.split('\n').map(readLine) };
}

/** The time of admission, a tab, and the request's line. */
export function readOldReservation(record: string): PendingRequest {
  return readLine(record.slice(record.indexOf('\t') + 1));
}

function readLine(line: string): PendingRequest {
  const [id = '', buyerId = '', sku = '', quantity = '', channel = '', trace = ''] = line.split('\t');
  return { id, buyerId, sku, quantity: Number(quantity), channel, trace };
}
