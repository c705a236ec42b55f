import Type, { type Static } from 'typebox';
import { Exact } from './common.ts';

const MAX_ORIGINS = 500;

/** Origins are compared as text, so a form that no browser sends would never match, and is refused. */
const Origin = Type.String({
  pattern: String.raw`^(?!http://.*:80$|https://.*:443$)(\*|[a-z][a-z0-9+.-]*://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:[1-9]\d{0,4})?)$`,
  maxLength: 300,
  description:
    '"*", or an origin such as https://shop.example: lower-case ASCII, with no path, trailing slash, wildcard or default port',
});

export const Settings = Exact({
  paused: Type.Boolean({ description: 'Refuses purchases in every sale.' }),
  corsOrigins: Type.Array(Origin, {
    maxItems: MAX_ORIGINS,
    description: 'The origins whose pages may call the /seckill routes.',
  }),
});
export type Settings = Static<typeof Settings>;

export const SettingsPatch = Type.Partial(Settings, { additionalProperties: false });

export const DEFAULT_SETTINGS: Settings = {
  paused: false,
  corsOrigins: [],
};
