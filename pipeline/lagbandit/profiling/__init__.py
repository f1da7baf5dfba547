"""The command `profile`: describes a log's delays, tunes learners on them, and recommends one."""
