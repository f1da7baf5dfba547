_target_: lagbandit.worlds.delays.pareto
