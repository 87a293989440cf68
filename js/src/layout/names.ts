/** Fit the names of a picture so that no two read alike. */
import { append } from "../graph/graph";
import { type Card, SIZES, TITLE_X } from "./card";
import { inTwoLines, shortened, textWidth } from "./text";

const words = (name: string) => name.split(/(?<=[^\p{L}\p{N}])(?=[\p{L}\p{N}])|(?<=\p{Ll})(?=\p{Lu})/u);

/** How many pieces all the lists start with. Each keeps one at least. */
function sharedCount(lists: string[][]): number {
  const [first = []] = lists;
  return first.findIndex((piece, at) => lists.some((list) => list[at] !== piece || at === list.length - 1));
}

/** The words that all of the names start with. */
export function sharedPrefix(names: string[]): string {
  const lists = names.map(words);
  return names.length > 1 ? (lists[0]?.slice(0, sharedCount(lists)).join("") ?? "") : "";
}

/**
 * The lines of each name, as `fit` gives them. Where that cuts different names to the same text, they lose the words
 * that they share at either end instead, and if need be the letters.
 */
export function apart<T>(items: T[], nameOf: (item: T) => string, fit: (item: T, name: string) => string[]) {
  const lines = new Map(items.map((item) => [item, fit(item, nameOf(item))]));
  for (const split of [words, words, Array.from<string>, Array.from<string>]) {
    const alike = new Map<string, T[]>();
    for (const [item, own] of lines) append(alike, own.join(""), item);
    for (const same of alike.values()) {
      if (new Set(same.map(nameOf)).size < 2) continue;
      const lists = same.map((item) => split(nameOf(item)));
      const start = sharedCount(lists);
      const end = sharedCount(lists.map((list) => list.slice(start).reverse()));
      same.forEach((item, at) => {
        const middle = lists[at]?.slice(start, -end || undefined).join("");
        lines.set(item, fit(item, `${start ? "…" : ""}${middle}${end ? "…" : ""}`));
      });
    }
  }
  return lines;
}

/**
 * The title of each card, on one line or two. `size` is that of cards which show their names alone, or 0.
 * A long name of a whole card takes the place of its subtitle.
 */
export function titlesOf<T extends { card: Card; width: number }>(placed: T[], size: number, oneLine: boolean) {
  return apart(
    placed,
    ({ card }) => card.title,
    ({ card, width }, name) => {
      const [room, type] = size ? [width - 8, size] : [width - TITLE_X - 9, SIZES.title];
      if (textWidth(name, type, true) <= room) return [name];
      return oneLine || (card.group && !size) ? [shortened(name, room, type, true)] : inTwoLines(name, room, type);
    },
  );
}
