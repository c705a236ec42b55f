import Type, { type Static } from 'typebox';
import { Exact } from './common.ts';

export const Settings = Exact({
  paused: Type.Boolean({ description: 'Refuses purchases in every sale.' }),
});
export type Settings = Static<typeof Settings>;

export const SettingsPatch = Type.Partial(Settings, { additionalProperties: false });

export const DEFAULT_SETTINGS: Settings = {
  paused: false,
};
