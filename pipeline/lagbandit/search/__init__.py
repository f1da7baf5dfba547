"""The search for the game with the largest regret / bound. docs/methods/search.md describes it.

`driver` is the command `worst-case`, and `staged_search` the algorithm. That splits its work into `tasks`,
which `on_cluster` or `in_process` runs. A task moves candidates within a `space`, and `objective` measures
them. `confirmation` then plays the hardest games on fresh seeds.
"""
