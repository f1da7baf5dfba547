"""From Hydra configs and overrides to a checked list of cells."""
