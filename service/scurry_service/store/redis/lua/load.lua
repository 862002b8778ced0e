#!lua flags=no-writes
local state = redis.call('HGET', KEYS[1], 'state')
return state and {state, tonumber(redis.call('HGET', base .. 'requests:' .. name, ARGV[1])) or 0}
