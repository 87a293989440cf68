/** A sandboxed frame cannot see its host's theme, and not every browser passes the colour scheme on. */

/** Take the scheme that `widget/display.py` has the host send, until the browser tells of another. */
export function followHost(): void {
  const { dataset } = document.documentElement;
  addEventListener("message", ({ source, data }) => {
    if (source === parent && ["light", "dark"].includes(data?.colorScheme)) dataset.theme = data.colorScheme;
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => delete dataset.theme);
}
