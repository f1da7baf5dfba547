_target_: lagbandit.problems.delays.pareto
