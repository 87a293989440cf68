"""What to do about a gap, as text that can be pasted."""

import json

from lineage_widget.model.gaps import Extent
from lineage_widget.model.records import Diagnostic


def remedy_for(gap: Diagnostic, extent: Extent) -> str:
    if gap.remedy:
        return gap.remedy
    if setting := gap.setting:
        value = "VALUE" if setting.value is None else setting.value
        return f"In lineage.yml: {setting.section}: {json.dumps({setting.key: value}, ensure_ascii=False)}"
    target = next((site.node for site in extent.targets), "TARGET")
    return f"In lineage.yml: edits: {json.dumps({'add': [['SOURCE', target]]}, ensure_ascii=False)}"
