"""What a browser is shown in place of the diagram until it has given the token."""

from typing import Final

from starlette.responses import HTMLResponse

from lineage_widget.export.html import document

_BODY: Final = """<style>
body { max-width: 34em; margin: 15vh auto; padding: 0 16px; font: 15px/1.5 system-ui, sans-serif }
h1 { font-size: 20px }
input, button { padding: 6px 10px; font: inherit }
[role=alert] { color: light-dark(#b42318, #ff9c8f) }
</style>
<h1>This server needs its token</h1>
<p>It asks once, and again after each restart. Enter what <code>lineage-widget serve</code> was given as
<code>--token</code> or <code>LINEAGE_WIDGET_TOKEN</code>, or ask whoever runs it. You then return to the same view.</p>
<form><label>Token <input type="password" required autofocus></label> <button>Open</button></form>
<p role="alert"></p>"""
# The token travels in a header, and so enters neither the address nor the history.
_SCRIPT: Final = """
const say = (text) => (document.querySelector("[role=alert]").textContent = text);
const WRONG = "That is not this server's token.";
if (new URLSearchParams(location.search).has("token")) say(WRONG);
history.replaceState(history.state, "", location.pathname + location.hash);
document.forms[0].onsubmit = (event) => {
  event.preventDefault();
  const token = event.target[0].value.trim();
  if (/[^!-~]/.test(token)) return say(WRONG);
  fetch("./", { method: "POST", headers: { Authorization: "Bearer " + token } }).then(
    (answer) => (answer.ok ? location.reload() : say(WRONG)),
    () => say("The server does not answer."),
  );
};
"""


def locked_page() -> HTMLResponse:
    text = document("Lineage: token needed", _BODY, _SCRIPT, connect=True)
    return HTMLResponse(text, 401, {"WWW-Authenticate": "Bearer"})
