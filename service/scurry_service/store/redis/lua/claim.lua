#!lua flags=allow-oom
-- Returns how long until more is due, or -1, and the name and etag of each game claimed.
local due, limit, lease, time = KEYS[1], ARGV[1], ARGV[2], now()
local claimed = {}
for _, game in ipairs(redis.call('ZRANGE', due, 0, time, 'BYSCORE', 'LIMIT', 0, limit)) do
  local etag = redis.pcall('HGET', base .. 'game:' .. game, 'etag')
  if type(etag) == 'string' then
    redis.call('ZADD', due, time + lease, game)
    claimed[#claimed + 1] = {game, etag}
  else
    redis.call('ZREM', due, game)
  end
end
local earliest = redis.call('ZRANGE', due, 0, 0, 'WITHSCORES')[2]
return {earliest and math.max(earliest - time, 0) or -1, claimed}
