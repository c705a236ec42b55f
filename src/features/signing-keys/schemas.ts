import Type, { type Static } from 'typebox';
import { Exact, Named, OneOf, Time } from '../../api/common.ts';

export const PURPOSES = ['pass'] as const;
export type Purpose = (typeof PURPOSES)[number];

export const RotateInput = Exact({ purpose: OneOf(PURPOSES) });

export const SigningKey = Named('SigningKey', { id: Type.String(), purpose: OneOf(PURPOSES), signsFrom: Time });
export type SigningKey = Static<typeof SigningKey>;

export const SigningKeyList = Named('SigningKeyList', { keys: Type.Array(SigningKey) });
export type SigningKeyList = Static<typeof SigningKeyList>;
