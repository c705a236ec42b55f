# spillway sale apply examples/raffle.yaml
id: runner-raffle
title: The Runner, first edition
timeZone: America/New_York
mode: draw
startsAt: now # entries open
drawAt: +2d 12:00
endsAt: +4d 12:00 # until then, a pair that is not paid for goes to the next in line
currency: USD
visibility: public
limitPerBuyer: 1
limitBy: [phone] # one entry for each phone claim, however many accounts have it
paymentWindowSeconds: 7200
ordersPerMinute: 600 # the fastest that winners are sent to the checkout
checkoutUrl: https://shop.example/checkout?order={orderId}
items:
  - { sku: runner-8, title: Size 8, price: 18000, stock: 20 }
  - { sku: runner-9, title: Size 9, price: 18000, stock: 40 }
  - { sku: runner-10, title: Size 10, price: 18000, stock: 40 }
  - { sku: runner-13, title: Size 13, price: 18000, stock: 3 }
