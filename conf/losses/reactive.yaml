_target_: lagbandit.worlds.reactive.Reactive
