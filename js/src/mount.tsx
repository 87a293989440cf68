/** Put the app into an element. Every entry starts here. */
import { render } from "preact";
import { App, type Page } from "./app";
import type { Backend } from "./backends/backend";
import canvas from "./canvas/canvas.css";
import { COLOURS, FONT, MONO } from "./generated/theme";
import code from "./panels/code.css";
import panels from "./panels/panels.css";
import type { Export } from "./state";
import base from "./style.css";

export interface Options {
  /** What the Export menu offers. */
  exports?: Export[];
  page?: Page;
}

const palette = (side: 0 | 1) =>
  Object.entries(COLOURS)
    .map(([name, pair]) => `--${name}:${pair[side]};`)
    .join("");
const STYLE = `.app{--font:${FONT};--mono:${MONO};${palette(0)}}.app.dark{${palette(1)}}${base}${canvas}${panels}${code}`;

/** Gives the function that takes the app out again. */
export function mount(element: HTMLElement, backend: Backend, options: Options = {}): () => void {
  const host = element.appendChild(document.createElement("div"));
  host.className = "lineage-widget";
  host.setAttribute("data-lm-suppress-shortcuts", "true");
  const root = host.attachShadow({ mode: "open" });
  render(
    <>
      <style>{STYLE + (options.page?.style ?? "")}</style>
      <App backend={backend} exports={options.exports ?? []} page={options.page} />
    </>,
    root,
  );
  return () => {
    render(null, root);
    host.remove();
  };
}
