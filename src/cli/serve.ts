import cluster from 'node:cluster';
import { type Config, readConfig } from '../app/config.ts';
import { StartError } from '../platform/errors.ts';
import { type Report, superviseUntilStopped } from './processes.ts';

export async function serve(env: NodeJS.ProcessEnv): Promise<void> {
  const config = readConfig(env);
  if (config.processes === 1) await run(config);
  else if (cluster.isPrimary) await superviseUntilStopped(config);
  else await runAsChild(config);
}

/** The engine is loaded late, because a parent of several processes has no use for it. */
async function run(config: Config, onListening: (url: string) => unknown = () => {}): Promise<never> {
  const { runUntilStopped } = await import('../app/run.ts');
  return runUntilStopped(config, (app) => app.listen().then(onListening));
}

/** Every child would give the same reason for not starting, so they leave it to the parent to say once. */
async function runAsChild(config: Config): Promise<never> {
  const report = (message: Report): Promise<unknown> => new Promise((sent) => cluster.worker?.send(message, sent));
  try {
    return await run(config, (url) => report({ url }));
  } catch (error) {
    if (!(error instanceof StartError)) throw error;
    await report({ refusal: error.message });
    process.exit(1);
  }
}
