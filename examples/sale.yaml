# spillway sale apply examples/sale.yaml
id: new-year
title: Lunar New Year drop
timeZone: Asia/Shanghai # for times without an offset
startsAt: now # or +2h, or tomorrow 10:00, or 2027-02-06 20:00
endsAt: tomorrow 22:00 # applying the file again does not move these times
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
