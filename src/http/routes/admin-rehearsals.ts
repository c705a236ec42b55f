import type { Engine } from '../../engine/engine.ts';
import type { Http } from '../routing.ts';

export function adminRehearsalRoutes(_http: Http, _engine: Engine): void {}
