import type { Engine } from '../engine/engine.ts';
import { type Running, together } from '../support/loop.ts';

export function startWebhooks(_engine: Engine): Running {
  return together([]);
}
