// A place's name is both its key and what a screen reader says.

export const space = (index = 0) => (index ? `space ${index}` : "Start");
export const house = (number) => `house ${number}`;
export const PARADISE = "paradise";
export const STASH = "the stash";

export function destinationOf(move) {
  if (move.toSpace !== undefined) return space(move.toSpace);
  if (move.house) return house(move.house);
  return move.toPlace === "PLACE_PARADISE" ? PARADISE : undefined;
}

/** Where cheese is held, unless a player holds it. */
export function placeOfHolder(holder) {
  if (holder.house) return house(holder.house);
  return (holder.paradise && PARADISE) || (holder.stash && STASH) || (holder.start && space(0));
}
