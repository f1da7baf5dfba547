"""Looks for bugs in a learner. docs/check.md says what each check shows, and `suite` runs them."""
