collect_ignore = ["on_ranks"]  # test_ranks.py runs those.
