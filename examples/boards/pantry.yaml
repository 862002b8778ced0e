# A short game of Mouse Trap, with a trap that misses one time in five.
game: mouse-trap
wedges-to-win: 5
trap-success-percent: 80
spaces:
  - start
  - yellow
  - danger zone
  - tunnel orange
  - green
  - blue
  - yellow
  - red
  - purple
  - yellow
  - tunnel orange
  - blue
  - green
  - red
  - yellow
  - purple
