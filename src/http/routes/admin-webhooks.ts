import type { Engine } from '../../engine/engine.ts';
import type { Http } from '../routing.ts';

export function adminWebhookRoutes(_http: Http, _engine: Engine): void {}
