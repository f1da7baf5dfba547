_target_: lagbandit.learners.anonymous.AnonymousWrapper
