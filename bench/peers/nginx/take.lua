-- Runs in Redis: deducts a unit and queues the order for the baseline's consumer.
-- KEYS  stock, buyers, stream
-- ARGV  the buyer, the message
if redis.call('SISMEMBER', KEYS[2], ARGV[1]) == 1 then return 'limit_reached' end
if tonumber(redis.call('GET', KEYS[1]) or 0) < 1 then return 'sold_out' end
redis.call('DECR', KEYS[1])
redis.call('SADD', KEYS[2], ARGV[1])
redis.call('XADD', KEYS[3], '*', 'order', ARGV[2])
return 'taken'
