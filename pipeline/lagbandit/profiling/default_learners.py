"""The learners that `profile` plays unless the user names some. What each can tune, its class declares."""

# These are listed at the settings of their theory.
LISTED = [
    *("uniform", "exp3", "delayed_exp3", "skipper", "skipper_doubling", "dada_exp3", "dada_exp3_skipping"),
    *("zimmert_seldin", "zimmert_seldin_skipping", "bold", "fixed_delay_exp3", "anonymous"),
]
# These are tuned by simulation, and one of them is recommended.
TUNED = ["thompson", "delayed_ucb", "exp3", "skipper", "dada_exp3_skipping", "zimmert_seldin_skipping"]
# These replace both lists where only successes are reported.
FOR_CONVERSIONS = ["uniform", "conversion_ucb", "conversion_klucb", "conversion_thompson", "patient"]
# This wrapper hides late feedback from the recommended learner, to measure what a shorter wait costs.
SKIPPING_WRAPPER = "skipper"
