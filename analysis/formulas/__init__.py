"""Users' formulas for bounds, such as `sqrt(K*T*ln(K))`."""
