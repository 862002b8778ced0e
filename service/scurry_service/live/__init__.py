"""What goes on between calls: watches, bots' moves and timers."""
