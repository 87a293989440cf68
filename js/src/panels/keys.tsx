/** A reminder of the keys, and of what each line means. */
import type { AppState } from "../state";
import { Facts, Sheet } from "./parts";

const KEYS: [string, string][] = [
  ["/", "Search"],
  ["Arrows", "Move among cards and columns"],
  ["Enter", "Select, or open"],
  ["f", "Focus here (or double-click)"],
  ["g", "The gaps of a card"],
  ["[ and ]", "Show or hide upstream, downstream"],
  ["Shift+arrows", "Pan (or drag)"],
  ["+ and -", "Zoom (or Ctrl+wheel)"],
  ["0", "Fit everything"],
  ["Alt+left, right", "Back, forward"],
  ["Esc", "Close, clear the selection, or leave a part"],
];

const LINES: [string, string][] = [
  ["lit is-value", "A value's path"],
  ["lit is-rows", "A column that decides rows"],
  ["lit is-guess", "A guess. Click it to see why"],
  ["is-lineage", "Data flows between two nodes"],
  ["is-defines", "Defines, composes or contains"],
  ["is-relationship", "A relationship, never traced"],
];

export function Keys({ app }: { app: AppState }) {
  return (
    <Sheet title="Keys and marks" close={() => app.setPanel(null)}>
      <Facts facts={KEYS} />
      <section>
        <h3>Lines</h3>
        {LINES.map(([name, meaning]) => (
          <p key={name}>
            <svg class={`wire ${name}`} width={44} height={9} aria-hidden="true">
              <path class="line" d="M0 5h34" />
            </svg>
            {meaning}
          </p>
        ))}
      </section>
    </Sheet>
  );
}
