/** What outlives a reload, in this tab alone. */

/** Gives the functions that read and write one value. Where the browser has no room, it lasts until the reload. */
export function keptInTab<T>(name: string, first: T): [() => T, (value: T) => void] {
  const key = `lineage-widget ${name}`;
  let value = first;
  try {
    value = JSON.parse(sessionStorage.getItem(key) ?? "null") ?? first;
  } catch {}
  return [
    () => value,
    (next) => {
      value = next;
      try {
        sessionStorage.removeItem(key);
        sessionStorage.setItem(key, JSON.stringify(next));
      } catch {}
    },
  ];
}
