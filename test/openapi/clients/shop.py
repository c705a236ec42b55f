"""Does with the generated Python client what docs/integrating.md does in Java. Then it reads the sale's feed."""
import sys
import time

import spillway

url, sale_id, sku, jwt, key = sys.argv[1:]


def client(credential: str) -> spillway.ApiClient:
    return spillway.ApiClient(spillway.Configuration(host=url, access_token=credential))


buyer = spillway.BuyerApi(client(jwt))
admin = spillway.AdminApi(client(key))

token = buyer.create_token(spillway.CreateTokenInput(sale_id=sale_id))
result = buyer.buy(spillway.BuyInput(sale_id=sale_id, sku=sku, token=token.token), prefer="wait=5")
while result.status == "PROCESSING":
    time.sleep(0.5)
    result = buyer.poll_result(sale_id, result.request_id)

order = result.order
print(admin.pay_order(order.id, spillway.PayOrderInput(payment_id="payment-1", amount=order.amount)).status)
try:
    admin.pay_order(order.id, spillway.PayOrderInput(payment_id="payment-2", amount=order.amount))
except spillway.ApiException as error:
    print(error.data.code)
print(admin.refund_order(order.id, spillway.RefundOrderInput(refund_id="refund-1", restock=True)).status)

for event in admin.list_sale_events(sale_id, events="sale.opened,order.paid").events:
    print(type(event.actual_instance).__name__)
