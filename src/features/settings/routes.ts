import Type from 'typebox';
import { Whole } from '../../api/common.ts';
import { formatTime } from '../../api/strings.ts';
import { type Http, pageOf } from '../../http/routing.ts';
import type { Database } from '../../platform/sql/database.ts';
import type { LiveSettings } from './live-settings.ts';
import { completePatch, Settings, SettingsLog, SettingsPatch } from './schemas.ts';
import { readSettingsLog } from './store.ts';

const LOG_PAGE = 20;

export function settingsRoutes(
  http: Http,
  { settings, database }: { settings: LiveSettings; database: Database },
): void {
  http.get('/admin/settings', { schema: { summary: 'Read the live settings', response: { 200: Settings } } }, () =>
    settings.read(),
  );

  http.patch(
    '/admin/settings',
    {
      schema: {
        summary: 'Change live settings',
        description: 'Each setting named is replaced whole. The change is in force on every instance within a second.',
        body: SettingsPatch,
        response: { 200: Settings },
      },
    },
    ({ body, actor }) => settings.change(completePatch(body), actor),
  );

  http.get(
    '/admin/settings/log',
    {
      schema: {
        summary: 'List the changes to the live settings, newest first',
        // A change can hold a whole block list, so pages are short.
        querystring: Type.Object({ cursor: Type.Optional(Whole(1, Number.MAX_SAFE_INTEGER)) }),
        response: { 200: SettingsLog },
      },
    },
    async ({ query: { cursor = Number.MAX_SAFE_INTEGER } }) => {
      const changes = await readSettingsLog(database, cursor, LOG_PAGE + 1);
      const { rows, next } = pageOf(changes, LOG_PAGE, (change) => String(change.version));
      return { changes: rows.map((change) => ({ ...change, at: formatTime(change.at) })), next };
    },
  );
}
