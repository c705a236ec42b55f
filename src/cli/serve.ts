import { readConfig } from '../app/config.ts';
import { runUntilStopped } from './run.ts';

export async function serve(env: NodeJS.ProcessEnv): Promise<void> {
  await runUntilStopped(readConfig(env), (app) => app.listen());
}
