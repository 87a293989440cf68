/** Measure and shorten text from a table of widths, never from the DOM. */
import { BOLD, OTHER, REGULAR, WIDE, WIDE_FROM } from "../generated/metrics";

/** At this zoom a column's name is still 10 px high. */
export const READABLE = 0.77;

export function textWidth(text: string, size: number, bold = false): number {
  const widths = bold ? BOLD : REGULAR;
  let sum = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.codePointAt(at) ?? 0;
    if (code > 0xffff) at++;
    sum += widths[code - 32] ?? (code < WIDE_FROM ? OTHER : WIDE);
  }
  return (sum * size) / 100;
}

/** The text with its middle cut out to fit: names in one warehouse tend to differ at both ends. */
export function shortened(text: string, room: number, size: number, bold = false): string {
  if (textWidth(text, size, bold) <= room) return text;
  const characters = [...text];
  for (let kept = Math.min(characters.length - 1, 80); kept > 1; kept--) {
    const tail = Math.floor(kept * 0.4);
    const cut = `${characters.slice(0, kept - tail).join("")}…${characters.slice(characters.length - tail).join("")}`;
    if (textWidth(cut, size, bold) + size * 0.3 <= room) return cut;
  }
  return "…";
}

/** A name on one line, or on two that part after a separator if it has one in reach. */
export function inTwoLines(text: string, room: number, size: number): string[] {
  if (textWidth(text, size, true) <= room) return [text];
  const characters = [...text];
  const fits = (part: string[]) => textWidth(part.join(""), size, true) <= room;
  let most = Math.min(characters.length - 3, 40);
  while (most > 1 && !fits(characters.slice(0, most))) most--;
  const parts = (at: number) => /[^\p{L}\p{N}].|\p{Ll}\p{Lu}/u.test(`${characters[at - 1]}${characters[at]}`);
  let at = most;
  while (at > 1 && !parts(at)) at--;
  if (at <= 1 || (at < most / 2 && !fits(characters.slice(at))))
    at = Math.min(most, Math.max(1, characters.length - 4));
  return [characters.slice(0, at).join(""), shortened(characters.slice(at).join(""), room, size, true)];
}

/** A whole number with commas. The first call of `toLocaleString` would load locale data, for tens of milliseconds. */
export const number = (count: number) => String(count).replace(/\B(?=(\d{3})+$)/g, ",");
export const counted = (count: number, noun: string) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
