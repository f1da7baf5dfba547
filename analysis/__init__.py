import numpy as np
import polars as pl

# Polars runs our callbacks, such as those of `map_batches`, on several threads at once. It also loads NumPy
# on first use, which is not safe on two threads. So that first use is here, before any callback can run.
pl.Series(np.zeros(1)).to_frame().to_numpy()
