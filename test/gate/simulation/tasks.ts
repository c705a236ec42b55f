import type { Gate } from '../../../src/gate/gate.ts';
import { BusyError } from '../../../src/platform/errors.ts';

export interface Task {
  done: boolean;
  /** Runs on to the next stop. With `lose`, the call or the reply at which it stands is lost instead. */
  advance(lose?: boolean): Promise<void>;
}

/** Runs real code so that it stops before each call to the gate, and again before each reply. */
export async function startTask(gate: Gate, work: (gate: Gate) => Promise<unknown>): Promise<Task> {
  let resume: (lose: boolean) => void = () => {};
  let stopped: () => void;
  let crashed: (error: unknown) => void;
  const nextStop = () =>
    new Promise<void>((resolve, reject) => {
      [stopped, crashed] = [resolve, reject];
    });
  const stop = () =>
    new Promise<void>((resolve, reject) => {
      resume = (lose) => (lose ? reject(new BusyError('lost')) : resolve());
      stopped();
    });
  const stepped = new Proxy(gate, {
    get:
      (target, method) =>
      async (...args: unknown[]) => {
        await stop();
        const reply = await target[method](...args);
        await stop();
        return reply;
      },
  });
  const task: Task = {
    done: false,
    advance(lose = false) {
      const next = nextStop();
      resume(lose);
      return next;
    },
  };
  const end = (error?: unknown) => {
    task.done = true;
    if (error === undefined || error instanceof BusyError) stopped();
    else crashed(error);
  };
  const first = nextStop();
  work(stepped).then(() => end(), end);
  await first;
  return task;
}
