"""Each warning code is classified on purpose, so that a new one cannot put a whole file in doubt by oversight."""

from collections import Counter

from lineage_widget.model.warning_codes import ABOUT_A_NODE, COLUMNS_ONLY, HARMLESS, UNREAD_TEXT
from tests.interface import warning_codes

#: Gaps of the step that they stand in, or of the extent that their reader gives them.
PLACED = """
    missing-routine missing-script unknown-order missing-model switched-off unknown-materialization
    missing-extra ignored-file unknown-encoding unsupported-language step-limit untraced-columns no-column-lineage outside-slice
    unresolved-parameter unreadable-statement dynamic-sql unknown-temp-table procedure-result outside-source
    table-function invalid-jinja unknown-macro needs-database duplicate-model missing-notebook uncalled-function
    unmodelled-call unsupported-dataframe-step missing-item unsupported-activity unsupported-partition unsupported-m
    invalid-m invalid-tmdl invalid-shortcut missing-permission no-lineage-tables unlisted-table unreadable-catalog
    unreadable-table outside-focus unreadable-item dangling-id duplicate-id invalid-row missing-column missing-table
    empty-table guessed-columns ambiguous-table invalid-dql duplicate-declaration dql-warning invalid-openlineage
    fragment-warning fragment-bad-node fragment-bad-column fragment-bad-edge
    unsupported-kql invalid-kql
    saved-query unsupported-dax untraced-function unexplained-frame failed-cell unknown-history
"""
#: Any part of the file may be wrong or missing.
WHOLE_FILE = "invalid-sqlflow sqlflow-warning fragment-invalid fragment-bad-extra fragment-version"


def test_every_code_is_in_exactly_one_class():
    classes = (HARMLESS, COLUMNS_ONLY, ABOUT_A_NODE, UNREAD_TEXT, PLACED.split(), WHOLE_FILE.split())
    classified = Counter(code for own in classes for code in own)
    assert classified == Counter(warning_codes.documented()), (
        "Add the code to model/warning_codes.py, or to a list here."
    )
