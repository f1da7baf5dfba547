"""One file for each learner: what it may know, its rule and its guarantee. conf/learner/ names them.

The files import only `lagbandit.compiled` and one another, so a user can copy any of them as a plug-in.
"""
