"""A study's ledger of claims, each judged from the traces. docs/report.md gives the format."""
