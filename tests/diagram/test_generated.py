import runpy
from pathlib import Path
from typing import get_args

from lineage_widget.diagram import theme
from lineage_widget.model.records import LAYERS, NodeKind, Transform


def test_the_typescript_is_what_python_generates():
    generator = runpy.run_path(str(Path(__file__).parents[2] / "js" / "generate.py"))
    written = {path.name: path.read_text(encoding="utf-8") for path in generator["FOLDER"].iterdir()}
    assert written == generator["files"](), "Run `python js/generate.py`."


def test_every_kind_transform_and_layer_has_a_look_of_its_own():
    assert set(theme.KIND_ICONS) == set(get_args(NodeKind))
    assert set(theme.TRANSFORM_ICONS) == set(get_args(Transform))
    assert tuple(theme.LAYER_NAMES) == LAYERS
    icons = [*theme.KIND_ICONS.values(), *theme.TRANSFORM_ICONS.values(), *theme.MARK_ICONS.values()]
    assert len(set(icons)) == len(icons)


def luminance(colour):
    parts = [int(colour[at : at + 2], 16) / 255 for at in (1, 3, 5)]
    linear = [part / 12.92 if part <= 0.04045 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_text_has_the_contrast_that_wcag_asks_for():
    inks = ("text", "muted", "accent", "good", "warn", "bad", "tag")
    pairs = [(ink, ground) for ink in inks for ground in ("page", "card", "well")] + [
        ("text", "lit"),
        ("on-accent", "accent"),
    ]
    for ink, ground in pairs:
        for side in (0, 1):
            low, high = sorted(luminance(theme.COLOURS[name][side]) for name in (ink, ground))
            assert (high + 0.05) / (low + 0.05) >= 4.5, (ink, ground, side)
