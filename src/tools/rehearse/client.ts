import type { AdminOptions } from '../../client/admin.ts';
import { path, Transport } from '../../client/transport.ts';
import type { Rehearsal, RehearsalInput } from '../../features/rehearsal/schemas.ts';

/** Either call may remove a million orders. */
const TIMEOUT_MS = 300_000;

export class RehearsalClient {
  readonly #http: Transport;

  constructor({ key, ...connection }: AdminOptions) {
    this.#http = new Transport({ timeoutMs: TIMEOUT_MS, ...connection }, () => key);
  }

  /** Sent once. If the answer is lost, the rehearsal ends by itself and a later one clears it away. */
  open(input: RehearsalInput): Promise<Rehearsal> {
    return this.#http.json('POST', '/admin/rehearsals', { body: input, once: true });
  }

  async remove(id: string): Promise<void> {
    return this.#http.json('DELETE', path`/admin/rehearsals/${id}`);
  }
}
