_target_: lagbandit.problems.reactive.Reactive
