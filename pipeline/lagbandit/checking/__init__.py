"""Looks for bugs in a learner. docs/reference/check.md says what each check shows.

`driver` is the command `check`, `suite` lists the checks, and checks/ has a file for each. They play the
learner through `harness`.
"""
