#!lua flags=no-writes
local state = state_of(KEYS[1])
return state and {state, redis.call('LRANGE', base .. 'log:' .. name, ARGV[1] - 1, ARGV[2] - 1)}
