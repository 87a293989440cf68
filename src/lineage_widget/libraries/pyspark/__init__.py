"""PySpark, with Delta Lake and declarative pipelines."""
