from tests.notebook_cases import load

__all__ = ["load"]
