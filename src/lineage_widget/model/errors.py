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

    def __init__(self, *message: object, is_empty_input: bool = False) -> None:
        super().__init__(*message)
        #: The input is there but holds no lineage, which is no reason for a server that watches it to stop.
        self.is_empty_input = is_empty_input
