"""A study's ledger of claims, each judged from the traces. docs/reference/studies.md gives the format."""
