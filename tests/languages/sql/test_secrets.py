"""Secrets in SQL text are hidden in every record."""

import lineage_widget as lw


def test_secrets_reach_no_record(tmp_path):
    lineage = lw.from_sql(
        """CREATE TABLE t AS SELECT aes_encrypt(a, 'hunter2-key') AS a, concat('https://h/?token=hunter2-url&id=', b) AS b
        FROM read_files('https://ann:hunter2-user@h/in.csv?sig=hunter2-sig') WHERE password = 'hunter2-filter';
        COPY INTO u FROM 's3://b/u' CREDENTIALS = (AWS_SECRET_KEY = 'hunter2-option');
        SELECT a FROM t WHERE b 'hunter2-error' c d""",
        dialect="databricks",
    )
    lineage.save(tmp_path / "x-graph.json")
    assert "hunter2" not in (tmp_path / "x-graph.json").read_text()
    assert lineage.column_edges()[0].expression == "aes_encrypt(a, '***')"
