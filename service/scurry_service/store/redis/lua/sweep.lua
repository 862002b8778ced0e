#!lua flags=allow-oom
-- Redis expires a game's own keys. This clears what points at them, and old results.
local expiry, results_kept, time = KEYS[1], ARGV[1], now()

local function sweep_game(owner, listing, id)
  local game = base .. 'game:' .. owner .. '/' .. id
  local current = redis.pcall('HGET', game, 'listing')
  if current == listing then -- Played since, so it expires later.
    local expire_ms = redis.call('PEXPIRETIME', game)
    local later = expire_ms < 0 and 'inf' or (expire_ms + 1) * 1000
    redis.call('ZADD', expiry, later, owner .. '/' .. listing)
  else
    unlist(owner, listing)
    if not current then announce_gone(owner, id) end
  end
end

local function sweep_results(owner)
  local results, cutoff = base .. 'results:' .. owner, time - results_kept
  local old = redis.call('ZRANGE', results, 0, cutoff, 'BYSCORE', 'LIMIT', 0, 1000, 'WITHSCORES')
  if #old > 0 then
    redis.call('HSET', base .. 'results-dropped', owner, old[#old])
    redis.call('ZREMRANGEBYSCORE', results, 0, old[#old])
  end
  local oldest = redis.call('ZRANGE', results, 0, 0, 'WITHSCORES')[2]
  if oldest then
    redis.call('ZADD', expiry, oldest + results_kept, owner)
  else
    redis.call('ZREM', expiry, owner)
  end
end

for _, member in ipairs(redis.call('ZRANGE', expiry, 0, time, 'BYSCORE', 'LIMIT', 0, 200)) do
  local owner, listing, id = member:match('^(.-)/(.-/(.*))$')
  if owner then sweep_game(owner, listing, id) else sweep_results(member) end
end
