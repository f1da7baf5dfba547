_target_: lagbandit.learners.uniform.Uniform
