// The kernel's queue of connections that wait to be accepted. When it is full, a new connection is dropped, and its
// client tries again only after a second.
import { readdirSync } from 'node:fs';
import { createRequire } from 'node:module';

/** The kernel caps this at its own limit. Node's default, 511, drops connections when a crowd arrives at once. */
export const ACCEPT_BACKLOG = 65_535;

const SOL_SOCKET = 1;
const SO_ACCEPTCONN = 30;

interface Libc {
  getsockopt(file: number, level: number, option: number, value: Int32Array, length: Int32Array): number;
  listen(file: number, backlog: number): number;
}

/**
 * Bun ignores `backlog`, and always asks for 512. Linux takes a new length from a second `listen`. Bun does not tell
 * which file is the server's socket, so each listening socket of this process gets that call.
 */
export function lengthenAcceptQueueOnBun(): void {
  if (!process.versions.bun || process.platform !== 'linux') return;
  const { dlopen } = createRequire(import.meta.url)('bun:ffi');
  const libc: Libc = dlopen('libc.so.6', {
    getsockopt: { args: ['int', 'int', 'int', 'ptr', 'ptr'], returns: 'int' },
    listen: { args: ['int', 'int'], returns: 'int' },
  }).symbols;
  for (const file of readdirSync('/proc/self/fd').map(Number)) {
    const listening = Int32Array.of(0);
    libc.getsockopt(file, SOL_SOCKET, SO_ACCEPTCONN, listening, Int32Array.of(listening.byteLength));
    if (listening[0] === 1) libc.listen(file, ACCEPT_BACKLOG);
  }
}
