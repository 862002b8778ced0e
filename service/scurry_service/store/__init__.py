"""Where games are kept: one small interface, with memory and Redis behind it."""
