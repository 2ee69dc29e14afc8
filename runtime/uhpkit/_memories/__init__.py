"""The Memories sub-protocol: records that outlive sessions, in a tree with grants.

Every caller enters through `memories.py`. Its `operations` ask `access.py` what a member may
do, and only then turn to a `Provider`, which keeps records and knows nothing of access.
"""
