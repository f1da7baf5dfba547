"""The result of `lagbandit profile`: its ranking and recommendation, its page and its terminal output."""
