import { expect, it } from 'vitest';
import { expectProblem, type Json, mintJwt, secondsFromNow, uniqueId } from '../support/api.ts';
import { eachSetup } from '../support/setups.ts';

eachSetup('eligibility', ({ api }) => {
  const having = (claims: Json, id = uniqueId('buyer')) => api.buyer(id, mintJwt(id, claims));

  it('takes only `true` for a claim without values', async () => {
    const sale = await api.createSale({ eligibility: { claim: 'member' } });
    for (const member of [undefined, false, 'false', 'true', 1, null, [], {}]) {
      expectProblem(await having({ member }).buy(sale), 403, 'not_eligible');
    }
    await having({ member: true }).order(sale);
  });

  it('matches a value or one of a list, and still answers a winner who has lost the claim', async () => {
    const sale = await api.createSale({ eligibility: { claim: 'tier', oneOf: ['gold', 3] } });
    for (const tier of ['Gold', '3', true, ['silver']])
      expectProblem(await having({ tier }).buy(sale), 403, 'not_eligible');
    await having({ tier: ['silver', 3] }).order(sale);
    const ann = having({ tier: 'gold' });
    const { token } = await ann.token(sale);
    const order = await ann.order(sale, { token });
    expect(await having({}, ann.id).order(sale, { token })).toEqual(order);
  });

  it("opens early for a presale, which shares the sale's stock and limits", async () => {
    const presale = { claim: 'vip', startsAt: secondsFromNow(-60) };
    const sale = await api.createSale({ stock: 2, startsAt: secondsFromNow(600), presale });
    const ann = having({ vip: true });
    expectProblem(await having({}).buy(sale), 409, 'not_started');
    await ann.order(sale);
    expectProblem(await ann.buy(sale), 409, 'limit_reached');
    await having({ vip: true }).order(sale);
    expectProblem(await having({ vip: true }).buy(sale), 409, 'sold_out');
    await api.cleanAudit(sale);
  });

  it('keeps a presale shut before its time, and to the ineligible', async () => {
    const presale = { claim: 'vip', startsAt: secondsFromNow(300) };
    const sale = await api.createSale({ startsAt: secondsFromNow(600), presale, eligibility: { claim: 'member' } });
    expectProblem(await having({ vip: true, member: true }).buy(sale), 409, 'not_started');
    expectProblem(await having({ vip: true }).buy(sale), 403, 'not_eligible');
  });
});
