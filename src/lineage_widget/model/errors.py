"""The one exception that users see."""


class LineageError(Exception):
    """A wrong call or an unusable input. The message says what is wrong and what would work.

    >>> import lineage_widget as lw
    >>> try:
    ...     lw.from_sql("CREATE TABLE customers (id INT)").info("custmers")
    ... except lw.LineageError as error:
    ...     print("customers" in str(error))
    True
    """
