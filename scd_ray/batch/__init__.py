"""Scoring whole corpora, on Ray or in the calling process."""
