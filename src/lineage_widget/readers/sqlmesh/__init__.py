"""SQLMesh projects: SQL models with their macros, seeds and external models."""
