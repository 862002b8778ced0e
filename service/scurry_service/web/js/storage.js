// What this browser remembers. Where storage is blocked or full, it lasts as long as the page.

function shelf(storage) {
  const unsaved = new Map();
  return {
    get(key) {
      try {
        return unsaved.get(key) ?? JSON.parse(storage().getItem(`scurry.${key}`)) ?? undefined;
      } catch {
        return undefined;
      }
    },
    set(key, value) {
      try {
        storage().setItem(`scurry.${key}`, JSON.stringify(value));
        unsaved.delete(key);
      } catch {
        unsaved.set(key, value);
      }
    },
  };
}

export const forGood = shelf(() => localStorage);
export const forThisTab = shelf(() => sessionStorage);
