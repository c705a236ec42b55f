import { Settings, SettingsPatch } from '../../api/settings.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Http } from '../routing.ts';

export function adminSettingsRoutes(http: Http, { settings }: Pick<Engine, 'settings'>): void {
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
    ({ body, actor }) => settings.change(body, actor),
  );
}
