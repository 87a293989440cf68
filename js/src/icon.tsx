/** Icons are paths in a box of 16 by 16. Those that a picture can hold are in the theme. */
import { MARK_ICONS } from "./generated/theme";

export const ICONS = {
  ...MARK_ICONS,
  search: "M7 2a5 5 0 1 0 0 10A5 5 0 0 0 7 2zM10.75 10.75l3.5 3.5",
  close: "M4 4l8 8M12 4l-8 8",
  back: "M10 3.5 5.5 8l4.5 4.5",
  forward: "M6 3.5 10.5 8 6 12.5",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
  full: "M2 6V2h4M10 2h4v4M14 10v4h-4M6 14H2v-4",
  unfull: "M2 6h4V2M10 2v4h4M14 10h-4v4M6 14v-4H2",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1",
  check: "M3.5 8.5l3 3 6-7",
  keys: "M1.5 4h13v8.5h-13zM4.25 7h.1M6.75 7h.1M9.25 7h.1M11.75 7h.1M5.5 10h5",
};

export function Icon({ d, class: name = "" }: { d: string; class?: string }) {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={d} />
    </svg>
  );
}

/** A button with no text of its own. */
export function IconButton(props: { d: string; label: string; onClick(): void; disabled?: boolean }) {
  const { d, label, onClick, disabled } = props;
  return (
    <button type="button" class="square" title={label} aria-label={label} aria-disabled={disabled} onClick={onClick}>
      <Icon d={d} />
    </button>
  );
}
