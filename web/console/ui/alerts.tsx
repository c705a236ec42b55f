import type { VNode } from 'preact';
import { useLoad } from '../loading.ts';
import { useAllSales, useMay } from '../session.ts';
import { when } from '../time.ts';
import { common } from '../words/common.ts';
import { say } from '../words/frame.ts';
import { Notice } from './parts.tsx';

const EVERY_MS = 2_000;

interface AlertsProps {
  /** Of actions whose button or dialog had gone by the time they failed. */
  failures: readonly string[];
  onDismiss(failure: string): void;
}

/** What is wrong with the deployment. It stays in view on every page. */
export function Alerts({ failures, onDismiss }: AlertsProps): VNode {
  const { value, at, error, late } = useLoad((admin) => admin.health(), EVERY_MS);
  const allSales = useAllSales();
  const maySeeWebhooks = useMay('admin') && allSales;
  const silent = late || error !== undefined;
  const health = silent ? undefined : value;
  return (
    <div class={`alerts ${silent || health?.database === 'down' ? 'doubt' : ''}`}>
      {silent && (
        <Notice tone="bad">
          {say.silent} {at && say.lastHeard(when(at))}
        </Notice>
      )}
      {health?.database === 'down' && <Notice tone="bad">{say.databaseDown}</Notice>}
      {health?.database === 'no writes' && <Notice tone="bad">{say.noWrites}</Notice>}
      {health?.redis === 'down' && <Notice tone="warn">{say.redisDown}</Notice>}
      {health?.troubledWebhooks ? (
        <Notice tone="warn">
          {say.webhooksInTrouble(health.troubledWebhooks)}{' '}
          {maySeeWebhooks && <a href="#/webhooks">{say.seeWebhooks}</a>}
        </Notice>
      ) : null}
      {failures.map((failure) => (
        <Notice key={failure} tone="bad">
          {failure}{' '}
          <button type="button" onClick={() => onDismiss(failure)}>
            {common.dismiss}
          </button>
        </Notice>
      ))}
    </div>
  );
}
