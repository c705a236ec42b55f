# spillway sale apply examples/sale.yaml
id: new-year
title: Lunar New Year drop
startsAt: 2027-02-06T20:00:00+08:00 # times need an offset
endsAt: 2027-02-06T21:00:00+08:00
currency: CNY
visibility: public # or draft, or unlisted (the default)
limitPerBuyer: 2 # units across the sale
paymentWindowSeconds: 600
checkoutUrl: https://shop.example/checkout?order={orderId}
items:
  - sku: lantern-red
    title: Red lantern 红灯笼
    price: 9900 # minor units: 99.00 CNY
    stock: 100 # the total ever offered, so raising it is a restock
  - sku: lantern-gold
    title: Gold lantern 金灯笼
    price: 19900
    stock: 20
    limitPerBuyer: 1
