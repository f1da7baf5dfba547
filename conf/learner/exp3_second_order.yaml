_target_: lagbandit.learners.exp3.SecondOrderExp3
