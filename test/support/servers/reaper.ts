import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Socket } from 'node:net';

// Exit handlers do not run after SIGKILL, but the kernel always closes our end of a pipe. So a small shell reads
// the server's current pid from one, and cleans up when it closes. CONT is for a server that a test left frozen.
const SCRIPT = `
pid=
while read -r line; do pid=$line; done
if [ -n "$pid" ]; then
  kill -s "$1" "$pid"; kill -s CONT "$pid"
  for _ in 1 2 3 4 5 6 7 8 9 10; do kill -0 "$pid" || break; sleep 0.5; done
  kill -0 "$pid" && kill -s KILL "$pid"
fi
rm -rf "$2" || { sleep 1; rm -rf "$2"; }
`;

export interface Reaper {
  /** Names the process to end. Pass nothing once it has exited, as its pid may be given to another. */
  watch(pid?: number): void;
  /** Cleans up now. */
  finish(): Promise<void>;
}

/** Ends a process and removes its folder when this process is gone, however it went. */
export function startReaper(folder: string, signal: NodeJS.Signals): Reaper {
  // Detached, so that a signal sent to the whole test run's process group spares it.
  const shell = spawn('/bin/sh', ['-c', SCRIPT, 'reaper', signal.replace('SIG', ''), folder], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const exited = once(shell, 'exit');
  shell.unref();
  // On Bun, the pipe is not a socket.
  (shell.stdin as Partial<Socket>).unref?.();
  return {
    watch(pid) {
      if (shell.stdin.writable) shell.stdin.write(`${pid ?? ''}\n`);
    },
    async finish() {
      shell.ref();
      shell.stdin.end();
      await exited;
    },
  };
}
