_target_: lagbandit.problems.files.read_delays
