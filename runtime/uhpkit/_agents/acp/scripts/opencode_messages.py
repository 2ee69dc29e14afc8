"""Prints what opencode has stored of its model calls since a moment, as a JSON list.

It runs in the sandbox, since the agent can write anything to that database.
"""

import json
import sqlite3
import sys

_QUERY = """
    SELECT json_extract(data, '$.tokens'), json_extract(data, '$.finish'),
        json_extract(data, '$.error.data.statusCode')
    FROM message WHERE time_created >= ? AND json_extract(data, '$.role') = 'assistant'
    ORDER BY time_created
"""

if __name__ == "__main__":
    file, milliseconds = sys.argv[1:]
    rows = sqlite3.connect(file).execute(_QUERY, (int(milliseconds),))
    calls = [
        {"tokens": json.loads(tokens), "finish": finish, "status": status}
        for tokens, finish, status in rows
    ]
    print(json.dumps(calls))
