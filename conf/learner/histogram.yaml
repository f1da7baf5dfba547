_target_: lagbandit.learners.histogram.Histogram
