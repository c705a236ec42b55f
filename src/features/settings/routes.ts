import Type from 'typebox';
import { Whole } from '../../api/common.ts';
import { formatTime } from '../../api/strings.ts';
import { sendRefusal } from '../../http/problems.ts';
import { type Http, pageOf } from '../../http/routing.ts';
import { isRefusal } from '../../sale/commands.ts';
import type { BlockNeeds } from '../blocks/routes.ts';
import { completePatch, Settings, SettingsLog, SettingsPatch, type SettingValues } from './schemas.ts';
import { readSettingsLog } from './store.ts';

const LOG_PAGE = 20;

export function settingsRoutes(http: Http, { settings, database, blocks, blocking }: BlockNeeds): void {
  const withLists = async (values: SettingValues): Promise<Settings> => {
    await blocks.refresh();
    return { ...values, blockedBuyers: [...blocks.blockedBuyers], blockedRanges: [...blocks.blockedRanges.texts] };
  };

  http.get(
    '/admin/settings',
    { schema: { summary: 'Read the live settings', response: { 200: Settings } } },
    async () => withLists(await settings.read()),
  );

  http.patch(
    '/admin/settings',
    {
      config: { activity: { action: 'settings.update' } },
      schema: {
        summary: 'Change live settings',
        description: 'Each setting named is replaced whole. The change is in force on every instance within a second.',
        body: SettingsPatch,
        response: { 200: Settings },
      },
    },
    async (request, reply) => {
      const { body, actor, raw } = request;
      const { blockedBuyers: buyers, blockedRanges: ranges, ...patch } = body;
      const lists = { mode: 'replace', buyers, ranges, addressesHidden: blocking.addressesHidden(raw) } as const;
      const outcome = await settings.change(completePatch(patch), actor, lists);
      if (isRefusal(outcome)) return sendRefusal(reply, outcome);
      request.changes = outcome.changes;
      return withLists(outcome.values);
    },
  );

  http.get(
    '/admin/settings/log',
    {
      schema: {
        summary: 'List the changes to the live settings, newest first',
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
