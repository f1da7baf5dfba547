"""The results folder, on a disk or on S3. It imports neither the engine, Ray nor Numba."""
