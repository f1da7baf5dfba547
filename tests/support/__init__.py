"""What the tests share: made-up games and sweeps, slow references, servers and clusters."""
