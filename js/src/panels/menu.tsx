/** A button that opens a list, and a row of buttons of which one is on. */
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { ICONS, Icon } from "../icon";

/** Move the focus among an element's controls with a pair of arrow keys. Gives the control that it moved to. */
export function arrowAmong(event: KeyboardEvent, keys: [back: string, on: string]): HTMLElement | undefined {
  if (!keys.includes(event.key) || event.altKey) return undefined;
  const controls = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>("button, input")];
  const next = controls.at(
    (controls.indexOf(event.target as HTMLElement) + (event.key === keys[0] ? -1 : 1)) % controls.length,
  );
  event.preventDefault();
  next?.focus();
  return next;
}

interface MenuProps {
  label: string;
  /** It differs from its default. */
  set?: boolean;
  children(close: () => void): ComponentChildren;
}

export function Menu({ label, set, children }: MenuProps) {
  const [open, setOpen] = useState(false);
  const root = useRef<HTMLFieldSetElement>(null);
  useEffect(() => {
    const away = (event: Event) => root.current && !event.composedPath().includes(root.current) && setOpen(false);
    if (open) document.addEventListener("pointerdown", away, true);
    return () => document.removeEventListener("pointerdown", away, true);
  }, [open]);

  function close(): void {
    setOpen(false);
    root.current?.querySelector("button")?.focus();
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (open && event.key === "Escape") {
      event.preventDefault();
      close();
    } else if (open) arrowAmong(event, ["ArrowUp", "ArrowDown"]);
  }

  const left = (event: FocusEvent) => event.relatedTarget && !root.current?.contains(event.relatedTarget as Node);
  const frame = open ? root.current?.closest(".app")?.getBoundingClientRect() : undefined;
  const own = frame && root.current?.getBoundingClientRect();
  const toolbar = frame && root.current?.closest(".toolbar")?.getBoundingClientRect();
  const room = own ? frame.right - own.left : 0;
  const below = toolbar ? frame.bottom - toolbar.bottom : 0;
  return (
    <fieldset ref={root} class="menu" onKeyDown={onKeyDown} onFocusOut={(event) => left(event) && setOpen(false)}>
      <button type="button" class={set ? "set" : ""} aria-expanded={open} onClick={() => setOpen(!open)}>
        {label}
        <Icon d={ICONS.down} />
      </button>
      {open && (
        // A press on a label would otherwise move the keyboard to the frame, which closes the menu before the click.
        <div class="popup" tabIndex={-1} style={{ [room < 300 ? "right" : "left"]: 0, maxHeight: `${below - 50}px` }}>
          {children(close)}
        </div>
      )}
    </fieldset>
  );
}

interface SwitchProps<T> {
  label: string;
  value: T;
  choices: T[];
  onChange(value: T): void;
}

export function Switch<T extends string>({ label, value, choices, onChange }: SwitchProps<T>) {
  return (
    <fieldset
      class="switch"
      aria-label={label}
      onKeyDown={(event) => arrowAmong(event, ["ArrowLeft", "ArrowRight"])?.click()}
    >
      {choices.map((choice) => (
        <button
          key={choice}
          type="button"
          aria-pressed={choice === value}
          tabIndex={choice === value ? 0 : -1}
          onClick={() => onChange(choice)}
        >
          {capital(choice)}
        </button>
      ))}
    </fieldset>
  );
}

export const capital = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
