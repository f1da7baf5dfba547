"""The figures. Each function draws one, from cells that `choice` or the ledger has picked."""
