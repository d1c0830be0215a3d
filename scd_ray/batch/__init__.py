"""Score whole corpora, on Ray or in the calling process.

Start reading at `run.py`. A run lists the corpus, divides it into shards (`shards.py`), and hands
those that are out of date to workers (`worker.py`). For each document, a worker stores one row in
the shard's part of the results table, and may write a solution: a JSON file in PAN's format.
"""
