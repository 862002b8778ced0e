"""`make bench`: what a move costs, beside an empty gRPC call and boardgame.io. Linux only."""
