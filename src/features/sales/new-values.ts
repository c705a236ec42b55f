import { InvalidInput } from '../../api/common.ts';
import { currencyMeantBy, isCurrency } from '../../api/currencies.ts';
import { SALE_DEFAULTS, type SaleInput } from '../../api/sales.ts';

type Values = Pick<SaleInput, 'currency' | 'limitPerBuyer' | 'eligibility'> & {
  presale?: SaleInput['eligibility'];
  items: readonly { sku: string; limitPerBuyer?: number }[];
};

/**
 * Refuses values that have the right form and make no sense. Those that the sale has already are let through: an
 * older version stored them, and the sale must stay editable even if they can no longer change.
 */
export function checkNewValues(sale: Values, stored: Values | undefined): void {
  const { currency, limitPerBuyer: saleLimit = SALE_DEFAULTS.limitPerBuyer } = sale;
  if (currency !== stored?.currency && !isCurrency(currency)) {
    const meant = currencyMeantBy(currency);
    const advice = meant ? `You may mean ${meant}` : 'Use one such as CNY, EUR or USD';
    throw new InvalidInput('currency', `is ${currency}, which is not an ISO 4217 code. ${advice}`);
  }

  const storedItems = saleLimit === stored?.limitPerBuyer ? stored.items : [];
  const storedLimits = new Map(storedItems.map((item) => [item.sku, item.limitPerBuyer]));
  for (const [index, { sku, limitPerBuyer = 0 }] of sale.items.entries()) {
    if (limitPerBuyer <= saleLimit || limitPerBuyer === storedLimits.get(sku)) continue;
    const which = sale.limitPerBuyer === undefined ? `${saleLimit} by default` : saleLimit;
    const fault = `is ${limitPerBuyer}, but the sale's limitPerBuyer is ${which} and applies too. Raise that, or lower this`;
    throw new InvalidInput(`items[${index}].limitPerBuyer`, fault);
  }

  for (const rule of ['eligibility', 'presale'] as const) {
    for (const [index, value] of (sale[rule]?.oneOf ?? []).entries()) {
      const rounded = typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
      if (!rounded || stored?.[rule]?.oneOf?.includes(value)) continue;
      const fault = 'is too large to be compared exactly as a number. Make it text, here and in the JWT';
      throw new InvalidInput(`${rule}.oneOf[${index}]`, fault);
    }
  }
}
