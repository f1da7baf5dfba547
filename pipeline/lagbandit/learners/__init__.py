"""One file for each learner: what it may know, its rule and its guarantee. conf/learner/ names them."""
